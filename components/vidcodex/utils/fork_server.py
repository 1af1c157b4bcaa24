"""Call functions in forks of one server process, so that each library is imported once in a run.

The fork server of `multiprocessing` would run a user's script again, and could not import more once
it had started. This one also has a session of its own, so that nothing in it outlives the caller.
"""

import atexit
import logging
import multiprocessing
import os
import pkgutil
import subprocess
import sys
from collections import deque
from contextlib import ExitStack, suppress
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import psutil

from vidcodex.errors import TransientError, VidcodexError
from vidcodex.utils.logs import note, open_log, recording_failures
from vidcodex.utils.processes import POLL_S, claim_process, end_session, end_with_parent

GRACE_S = 5
REPLIED = 117  # A fork's exit status once it has replied. With any other, even 0, it has not.


class ForkServer(ExitStack):
    """It works in `folder`, and prints to `log_file`. It starts when it is first needed."""

    def __init__(self, folder: Path, log_file: Path) -> None:
        super().__init__()
        self._folder, self._log_file = folder, log_file
        self._process: subprocess.Popen[bytes] | None = None

    def preload(self, *modules: str) -> None:
        """Have the server import these while it waits."""
        self._send(modules, None)

    def call(self, function: str, *arguments: object, preload: tuple[str, ...] = ()) -> Any:
        """Give the result of "module:function", or raise its error. Its log records become ours.

        The server imports `preload` meanwhile.
        """
        process = self._send(preload, (function, arguments))
        try:
            while isinstance(reply := self._pipe.recv(), logging.LogRecord):
                if (logger := logging.getLogger(reply.name)).isEnabledFor(reply.levelno):
                    logger.handle(reply)
        except EOFError, OSError:
            reply = _ending(process.wait(), self._log_file)
        except BaseException:  # Such as Ctrl-C. A schedule then ends its runs itself.
            with suppress(psutil.Error):
                for fork in psutil.Process(process.pid).children():
                    fork.terminate()
                    fork.wait(GRACE_S)
            raise
        if isinstance(reply, Exception):
            self.close()  # Whatever it left running must not meet a second try.
            raise reply
        return reply

    def _send(self, *request: object) -> subprocess.Popen[bytes]:
        if not self._process or self._process.poll() is not None:
            self.close()
            self._process = self._start()
        with suppress(OSError):  # It has just died, and its reply will say so.
            self._pipe.send(request)
        return self._process

    def _start(self) -> subprocess.Popen[bytes]:
        self._pipe, theirs = Pipe()
        arguments = theirs.fileno(), os.getpid(), str(self._log_file)
        with theirs, open_log(self._log_file) as log_file:
            process = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-u",
                    "-c",
                    f"from {__name__} import serve; serve{arguments}",
                ],
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=log_file,
                stderr=log_file,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self.callback(self._pipe.close)
        self.callback(process.wait)
        self.callback(end_session, process.pid)
        return process


def serve(descriptor: int, parent: int, log_file: str) -> None:
    """Be the server. It only imports and forks, so it has no thread pool or CUDA to hand down."""
    claim_process()
    end_with_parent(parent)
    atexit.register(end_session, os.getpid())  # A closed pipe may end it before that has finished.
    os.set_inheritable(descriptor, False)
    pipe, logger = Connection(descriptor), logging.getLogger("vidcodex")
    logger.addHandler(QueueHandler(SimpleNamespace(put_nowait=pipe.send)))
    logger.setLevel(logging.INFO)
    logger.propagate = False
    waiting, forks = deque[str](), multiprocessing.get_context("fork")
    fork = None
    while True:
        if fork and (status := fork.exitcode) is not None and status != REPLIED:
            end_session(os.getpid())  # It may have sent half a message, so the pipe is of no use.
            os._exit(128 - status if status < 0 else status)
        if pipe.poll(0 if waiting else POLL_S):
            modules, call = pipe.recv()
            waiting += modules
            if call:
                _import(call[0])
                fork = forks.Process(target=_call, args=(os.getpid(), pipe, Path(log_file), *call))
                fork.start()
        elif waiting:
            _import(waiting.popleft())


def _import(name: str) -> None:
    with suppress(Exception):  # The call that needs it fails too, and says why.
        pkgutil.resolve_name(name)


def _call(server: int, pipe: Connection, log_file: Path, function: str, arguments: Any) -> None:
    end_with_parent(server)
    note(
        f"process {os.getpid()}: {function} {' '.join(a for a in arguments if isinstance(a, str))}"
    )
    try:
        with recording_failures(log_file):
            reply = pkgutil.resolve_name(function)(*arguments)
    except Exception as error:
        reply = error
    pipe.send(reply)
    os._exit(REPLIED)


def _ending(status: int, log_file: Path) -> VidcodexError:
    if 0 <= status <= 128:
        return VidcodexError(f"A step exited with {status}. The log is {log_file}")
    return TransientError(f"A step was killed by signal {abs(status) % 128}. The log is {log_file}")

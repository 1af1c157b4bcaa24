"""Decode in other processes, so that a file that crashes or hangs FFmpeg costs that clip alone.

The process pools of multiprocessing, and those built on it, either fork, which is unsafe beside
threads and CUDA, or run the user's script again. So each decoder is a plain subprocess.
"""

import os
import signal
import subprocess
import sys
import time
import weakref
from collections import defaultdict
from collections.abc import Callable
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any

from vidcodex.errors import VidcodexError, VideoError
from vidcodex.utils.processes import end_with_parent
from vidcodex.video.sources import Video

MAX_STALL_S = 30  # With no packet read or decoded. A long clip may take any time.
MAX_IDLE_S = 60
SECONDS_BETWEEN_SIGNS = 0.25

_idle: defaultdict[int, list[_Decoder]] = defaultdict(list)  # By process: a fork gets its own.
_caller: Connection | None = None
_last_sign = 0.0


def isolated[R](work: Callable[..., R], video: Video, *arguments: object) -> R:
    """Give `work(video, *arguments)`, or raise `VideoError`. Any thread may call this."""
    call = work, video.absolute() if isinstance(video, Path) else video, arguments
    try:
        decoder = _idle[os.getpid()].pop()
    except IndexError:
        decoder = _Decoder()
    try:
        return decoder.run(call)
    except _CrashError:  # It may have ended for reasons of its own, so the file gets another.
        return _Decoder().run(call)


def start_decoder() -> None:
    """Have a decoder load while the caller does other things."""
    if not (idle := _idle[os.getpid()]):
        idle.append(_Decoder())


def still_working() -> None:
    """Tell the caller, if there is one, that this process has not hung."""
    global _last_sign
    if _caller and time.monotonic() - _last_sign > SECONDS_BETWEEN_SIGNS:
        _last_sign = time.monotonic()
        _caller.send(None)


class _CrashError(VideoError):
    pass


class _Decoder:
    def __init__(self) -> None:
        self._pipe, theirs = Pipe()
        program = f"from {__name__} import serve; serve({theirs.fileno()}, {os.getpid()})"
        # A registered model's own code is on sys.path, and is not installed.
        settings = {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", program],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | settings,
                process_group=0,  # Ctrl-C is for the caller.
            )
        self._has_started = False
        self._stop = weakref.finalize(self, _stop, self._process)

    def run(self, call: object) -> Any:
        try:
            self._has_started = self._has_started or self._pipe.recv()
            self._pipe.send(call)
            result, problem = self._reply()
        except EOFError, OSError:
            status = self._stop() or 0
            if not self._has_started and status > 0:
                raise VidcodexError(f"The decoder cannot start: exit status {status}.") from None
            cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            raise _CrashError(f"the decoder crashed ({cause})") from None
        except BaseException:
            self._stop()
            raise
        _idle[os.getpid()].append(self)
        if problem:
            raise VideoError(problem)
        return result

    def _reply(self) -> tuple[Any, str | None]:
        # Counting short waits, and not reading a clock, lets a suspended job go on.
        while any(self._pipe.poll(1) for _ in range(MAX_STALL_S)):
            if reply := self._pipe.recv():
                return reply
        raise VideoError(f"the decoder hung, and was stopped after {MAX_STALL_S} s")


def _stop(process: subprocess.Popen[bytes]) -> int:
    process.kill()
    return process.wait()


def serve(descriptor: int, parent: int) -> None:
    """Be a decoder, until the caller ends or has had no work for a while."""
    global _caller
    end_with_parent(parent)
    import av  # noqa: F401  # Loading is no part of any clip's time.
    import numpy  # noqa: F401

    _caller = Connection(descriptor)
    try:
        _caller.send(True)
        while _caller.poll(MAX_IDLE_S):
            _caller.send(_attempt(*_caller.recv()))
    except EOFError, OSError:
        pass


def _attempt[R](
    work: Callable[..., R], video: Video, arguments: Any
) -> tuple[R | None, str | None]:
    try:
        return work(video, *arguments), None
    except VidcodexError as error:
        return None, str(error)
    except Exception as error:
        return None, f"the decoder failed ({error!r})"

"""Carry a child process's log records, errors and answers to its parent, as lines of JSON."""

import json
import logging
import os
import subprocess
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from vidcodex.errors import InputError, VidcodexError

PARENT = "VIDCODEX_PARENT"
MARK = "vidcodex-event "
EXTRAS = ("progress", "exit_status", "answer")
GRACE_S = 5

log = logging.getLogger(__name__)


def listening_parent() -> int | None:
    return int(os.environ[PARENT]) if PARENT in os.environ else None


def answer(value: object) -> None:
    """Let the parent's `Child.answer` return."""
    log.info("", extra={"answer": [value]})


def fail(error: VidcodexError) -> None:
    log.error("%s", error, extra={"exit_status": error.exit_status})


class RelayFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        extras = {key: getattr(record, key, None) for key in EXTRAS}
        return MARK + json.dumps({"level": record.levelno, "text": record.getMessage(), **extras})


class Child:
    """A process whose records are logged as ours. Nothing that it starts outlives the `with`."""

    def __init__(
        self, command: Sequence[str], *, folder: Path, env: Mapping[str, str], log_file: Path
    ) -> None:
        self._log_file = log_file
        self._process = subprocess.Popen(
            command,
            cwd=folder,
            env={**os.environ, **env, PARENT: str(os.getpid())},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        from vidcodex.processes import end_session

        assert self._process.stdin
        assert self._process.stdout
        try:
            with suppress(BrokenPipeError):
                self._process.stdin.close()
            if failure[0] and not isinstance(failure[1], VidcodexError):
                self._process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(GRACE_S)
        finally:
            end_session(self._process.pid)
            self._process.stdout.close()
            self._process.wait()

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def tell(self, *request: object) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):  # `answer` then says how it ended.
            self._process.stdin.write(json.dumps(request) + "\n")
            self._process.stdin.flush()

    def answer(self) -> Any:
        """Wait until the child answers or ends, and raise the first error that it has sent."""
        failure, recent = None, deque[str](maxlen=5)
        for line in self._process.stdout or []:
            chatter, _, text = line.partition(MARK)
            if chatter.strip():
                recent.append(chatter)
                self._keep(chatter)
            if not text.endswith("}\n"):
                continue
            if (event := json.loads(text))["exit_status"]:
                is_input = event["exit_status"] == InputError.exit_status
                failure = failure or (InputError if is_input else VidcodexError)(event["text"])
            elif not event["answer"]:
                log.log(event["level"], event["text"], extra={"progress": event["progress"]})
            elif failure:
                break
            else:
                return event["answer"][0]
        if failure:
            raise failure
        if status := self._process.wait():
            ending = f"was killed by signal {-status}" if status < 0 else f"exited with {status}"
            raise VidcodexError(f"{''.join(recent)}A step {ending}. The log is {self._log_file}")
        return None

    def _keep(self, chatter: str) -> None:
        with suppress(OSError):  # On a full disk, the child's own error says more.
            self._log_file.parent.mkdir(exist_ok=True)
            with self._log_file.open("a", encoding="utf-8") as file:
                file.write(chatter)

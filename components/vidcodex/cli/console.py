"""Show the library's log records and errors, and send other libraries' chatter to a file."""

import logging
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from vidcodex.errors import VidcodexError
from vidcodex.relay import RelayFormatter, listening_parent

BAR_WIDTH = 24
SECONDS_BETWEEN_LINES = 15
ERASE_LINE = "\r\x1b[K"
PREFIXES = {logging.WARNING: "Warning: ", logging.ERROR: "Error: "}

log = logging.getLogger("vidcodex")


class Display(logging.StreamHandler[TextIO]):
    """Progress is one bar on a terminal, and an occasional line elsewhere."""

    def __init__(self, stream: TextIO) -> None:
        super().__init__(stream)
        self._last_line = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        text, is_terminal = record.getMessage(), self.stream.isatty()
        if progress := getattr(record, "progress", None):
            done, total = progress
            filled = BAR_WIDTH * done // max(total, 1)
            if is_terminal:
                bar = f"{text} {'━' * filled}{'·' * (BAR_WIDTH - filled)} {done}/{total}"
                self.stream.write(ERASE_LINE + bar if done < total else ERASE_LINE)
            elif time.monotonic() - self._last_line > SECONDS_BETWEEN_LINES:
                self._line(f"  {text} {done}/{total}")
        else:
            line = PREFIXES.get(record.levelno, "") + printable(text)
            self._line(ERASE_LINE + line if is_terminal else line)
        self.flush()

    def _line(self, text: str) -> None:
        self.stream.write(text + "\n")
        self._last_line = time.monotonic()


def show_records() -> None:
    """Show records on a copy of stderr, which stays on screen when chatter is diverted."""
    stream = os.fdopen(os.dup(sys.stderr.fileno()), "w", errors="backslashreplace")
    handler: logging.Handler = Display(stream)
    if listening_parent():
        handler = logging.StreamHandler(stream)
        handler.setFormatter(RelayFormatter())
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False


def printable(text: str) -> str:
    """Keep control characters in users' text from steering the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else "\N{REPLACEMENT CHARACTER}" for c in text)


@contextmanager
def chatter_to(log_file: Path) -> Iterator[None]:
    """Divert whatever this process and its children print. A crash leaves its traceback there."""
    log_file.parent.mkdir(parents=True, exist_ok=True)
    screen = {stream: os.dup(stream.fileno()) for stream in (sys.stdout, sys.stderr)}
    with log_file.open("a") as file:
        file.write(f"\n== {time.strftime('%F %T')} vidcodex {' '.join(sys.argv[1:])}\n")
        for stream in screen:
            stream.flush()
            os.dup2(file.fileno(), stream.fileno())
    try:
        yield
    except VidcodexError as error:
        sys.stderr.write(f"{error}\n")
        raise
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
        raise VidcodexError(f"{error!r}\nThe traceback is in {log_file}") from error
    finally:
        for stream, copy in screen.items():
            stream.flush()
            os.dup2(copy, stream.fileno())
            os.close(copy)

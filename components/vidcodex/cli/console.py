"""Show the library's log records and its progress on stderr."""

import logging
import os
import sys
import time
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from rich.progress import Progress

SECONDS_BETWEEN_LINES = 15
PREFIXES = {logging.WARNING: "Warning: ", logging.ERROR: "Error: "}

log = logging.getLogger("vidcodex")


class Display(logging.StreamHandler[TextIO]):
    """Progress is one bar on a terminal, and an occasional line elsewhere."""

    def __init__(self, stream: TextIO) -> None:
        super().__init__(stream)
        self._last_line = time.monotonic()
        self._bar: Progress | None = None

    def emit(self, record: logging.LogRecord) -> None:
        text = printable(record.getMessage())
        done, total = getattr(record, "progress", (0, -1))
        if total < 0:
            self._line(PREFIXES.get(record.levelno, "") + text)
        elif self.stream.isatty():
            self._draw(text, done, total) if done < total else self.close()
        elif time.monotonic() - self._last_line > SECONDS_BETWEEN_LINES:
            self._line(f"  {text} {done}/{total}")

    def close(self) -> None:
        """Take the bar away."""
        if self._bar:
            self._bar.stop()
            self._bar = None

    def _line(self, text: str) -> None:
        self.close()
        self.stream.write(text + "\n")
        self.flush()
        self._last_line = time.monotonic()

    def _draw(self, text: str, done: int, total: int) -> None:
        from rich.console import Console
        from rich.progress import Progress

        if not self._bar or self._bar.tasks[0].description != text:
            self.close()
            self._bar = Progress(
                console=Console(file=self.stream),
                auto_refresh=False,  # A thread would be unsafe in a process that forks.
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._bar.add_task(text)
            self._bar.start()
            self._bar.console.show_cursor()  # Or a kill would leave it hidden.
        self._bar.update(self._bar.task_ids[0], completed=done, total=total, refresh=True)


def show_records() -> None:
    """Show records on a copy of stderr, which stays on screen when other output is diverted."""
    log.addHandler(Display(os.fdopen(os.dup(sys.stderr.fileno()), "w", errors="backslashreplace")))
    log.setLevel(logging.INFO)
    log.propagate = False


def printable(text: str) -> str:
    """Keep control characters in users' text from steering the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else "\N{REPLACEMENT CHARACTER}" for c in text)

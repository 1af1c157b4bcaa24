"""What happened in a run, kept for someone who was not watching."""

import logging
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from vidcodex.pipeline.layout import Layout
from vidcodex.registry.result import PromotionResult


class RunSummary(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.INFO)
        self._lines: list[str] = []
        self._title, self._ending = "Retraining did not finish", ""

    def emit(self, record: logging.LogRecord) -> None:
        if not getattr(record, "progress", None):
            prefix = "Warning: " if record.levelno >= logging.WARNING else ""
            self._lines.append(prefix + record.getMessage())

    @contextmanager
    def listening(self, layout: Layout) -> Iterator[None]:
        """Collect the steps and warnings, and leave any failure for `vidcodex models` to show."""
        logger = logging.getLogger("vidcodex")
        levels = {steps: steps.level for steps in map(logger.getChild, ("project", "pipeline"))}
        for steps in levels:
            steps.setLevel(logging.INFO)
        logger.addHandler(self)
        try:
            yield
        except Exception as error:
            self._title, self._ending = "Retraining failed", str(error) or repr(error)
            with suppress(OSError):
                layout.failure.write_text(self._ending, "utf-8", "backslashreplace")
            raise
        else:
            layout.failure.unlink(missing_ok=True)
        finally:
            logger.removeHandler(self)
            for steps, level in levels.items():
                steps.setLevel(level)

    def conclude(self, result: PromotionResult) -> None:
        self._title, self._ending = result.headline, result.reason

    def markdown(self) -> str:
        """Indent it all as code, since it holds labels and file names."""
        lines = "\n".join([self._ending, "", *self._lines]).splitlines()
        wrapped = (part for line in lines for part in textwrap.wrap(line, 100) or [""])
        return f"## {self._title}\n\n" + "".join(f"    {line}\n" for line in wrapped)

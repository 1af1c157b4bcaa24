"""All that is shown: results on stdout, and the library's log records and progress on stderr."""

import logging
import os
import shlex
import shutil
import sys
import textwrap
import time
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import typer

if TYPE_CHECKING:
    from rich.progress import Progress

    from vidcodex.project.driver import Outcome
    from vidcodex.scoring.explanation import Explanation
    from vidcodex.scoring.records import Score, ShownConcept

SECONDS_BETWEEN_LINES = 15
PREFIXES = {logging.WARNING: "Warning: ", logging.ERROR: "Error: "}

log = logging.getLogger("vidcodex")
INDENT = " " * 10
BAR_WIDTH, TRACK_WIDTH = 10, 16

Extent = tuple[float, float]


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
            console = Console(file=self.stream)
            # A thread to refresh it would be unsafe in a process that forks.
            plain: dict[str, Any] = {"redirect_stdout": False, "redirect_stderr": False}
            self._bar = Progress(console=console, auto_refresh=False, transient=True, **plain)
            self._bar.add_task(text)
            self._bar.start()
            console.show_cursor()  # Or a kill would leave it hidden.
        self._bar.update(self._bar.task_ids[0], completed=done, total=total, refresh=True)


def show_records() -> None:
    """Show records on a copy of stderr, which stays on screen when other output is diverted."""
    log.addHandler(Display(os.fdopen(os.dup(sys.stderr.fileno()), "w", errors="backslashreplace")))
    log.setLevel(logging.INFO)
    log.propagate = False


def printable(text: str) -> str:
    """Keep control characters in users' text from steering the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else "\N{REPLACEMENT CHARACTER}" for c in text)


def say(*lines: str) -> None:
    typer.echo(printable("\n".join(lines)))


def wrote(page: Path | None) -> list[str]:
    return [f"Wrote {page}"] if page else []


def nearby(path: Path) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)


def next_steps(project: Path, *commands: str) -> str:
    """Give commands that work as typed, from this folder and with no environment active."""
    script, here = Path(sys.argv[0]).absolute(), project == Path.cwd()
    program = "vidcodex" if shutil.which("vidcodex") else nearby(script) if here else str(script)
    lines = [] if here else [f"cd {shlex.quote(nearby(project))}"]
    lines += [f"{shlex.quote(program)} {command}" for command in commands]
    return "Next      " + "\n          ".join(lines)


def describe_outcome(outcome: Outcome) -> list[str]:
    from vidcodex.evaluation.verdict import describe_reasons
    from vidcodex.utils.stats import wilson_interval

    metrics, model = outcome.metrics, outcome.metrics["model"]
    low, high = wilson_interval(model["accuracy"], metrics["test_clips"])
    return [
        f"Accuracy  {model['accuracy']:.1%} on {metrics['test_clips']} test clips, "
        f"so likely {low:.0%} to {high:.0%} (black box {metrics['black_box']['accuracy']:.1%})",
        *textwrap.wrap(f"Reasons   {describe_reasons(metrics)}", 100, subsequent_indent=INDENT),
        *textwrap.wrap(outcome.next_step, 100, initial_indent=INDENT, subsequent_indent=INDENT),
        f"Concepts  {metrics['concepts']}",
        *textwrap.wrap(f"Registry  {_registry_news(outcome)}", 100, subsequent_indent=INDENT),
        f"Reports   {nearby(outcome.report)} and {nearby(outcome.vocabulary_page)}",
    ]


def _registry_news(outcome: Outcome) -> str:
    news, version = outcome.headline, outcome.version
    if outcome.champion != version:
        remedy = f"To promote it anyway: vidcodex promote {version}"
        return f"{news} Version {version}: {outcome.reason} {remedy}"
    return f"{news} {outcome.reason}" if outcome.is_new else news


def describe_explanation(explanation: Explanation) -> list[str]:
    assert explanation.frames
    extent = explanation.frames.edges_s[0], explanation.frames.edges_s[-1]
    score, before = explanation.score, explanation.uncorrected
    if before is None:
        return _in_full(score, extent)
    change = "stays" if before.label == score.label else f"changes from {before.label} to"
    return [
        *_in_full(before, extent),
        "",
        *(
            f"Corrected: {fix.name}, from {fix.detected:.0%} to "
            + ("present" if fix.present else "absent")
            for fix in explanation.corrections
        ),
        f"The label {change} {score.label}.",
        "",
        *_in_full(score, extent, explanation.added),
    ]


def describe_score(
    score: Score, extent: Extent | None = None, added: Collection[str] = ()
) -> list[str]:
    if score.label is None:
        return [f"{score.video}: {score.error}"]
    width = max((len(concept.statement) for concept in score.concepts), default=0)
    return [
        f"{score.video}: {score.label} ({score.confidence:.0%})" + (", because" if width else ""),
        *(
            f"  {concept.contribution:+5.1f} {_bar(concept, score)} "
            f"{concept.statement:<{width}}  "
            + ("corrected" if concept.id in added else _how_and_when(concept, extent))
            for concept in score.concepts
        ),
        *(f"  note: {note}" for note in [score.error, *score.warnings] if note),
    ]


def _in_full(score: Score, extent: Extent, added: Collection[str] = ()) -> list[str]:
    rest = f"With others {score.others:+.1f} and base {score.base:+.1f}"
    return [*describe_score(score, extent, added), f"  {rest}, it scores {score.logit:+.1f}."]


def _bar(concept: ShownConcept, score: Score) -> str:
    length = round(BAR_WIDTH * concept.contribution / score.concepts[0].contribution)
    return ("█" * length).ljust(BAR_WIDTH)


def _how_and_when(concept: ShownConcept, extent: Extent | None) -> str:
    sure, times = f"{concept.probability:4.0%}", f"{concept.start_s:.1f}-{concept.end_s:.1f} s"
    if not concept.present:
        return ""
    if extent is None:
        return f"{sure}  {times}"
    cell = (extent[1] - extent[0]) / TRACK_WIDTH
    first = min(round((concept.start_s - extent[0]) / cell), TRACK_WIDTH - 1)
    length = max(round((concept.end_s - extent[0]) / cell) - first, 1)
    return f"{sure}  {('·' * first + '━' * length).ljust(TRACK_WIDTH, '·')} {times}"

"""Results as lines of text."""

import os
import shlex
import shutil
import sys
import textwrap
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from vidcodex.cli.console import printable
from vidcodex.evaluation.verdict import overall

if TYPE_CHECKING:
    from vidcodex.project.project import Outcome
    from vidcodex.scoring.explanation import Explanation
    from vidcodex.scoring.records import Score, ShownConcept

BAR_WIDTH, TRACK_WIDTH = 10, 16

Extent = tuple[float, float]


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


def describe_outcome(outcome: "Outcome") -> list[str]:
    from vidcodex.utils.stats import wilson_interval

    metrics, model = outcome.metrics, outcome.metrics["model"]
    low, high = wilson_interval(model["accuracy"], metrics["test_clips"])
    return [
        f"Accuracy  {model['accuracy']:.1%} on {metrics['test_clips']} test clips, "
        f"so likely {low:.0%} to {high:.0%} (black box {metrics['black_box']['accuracy']:.1%})",
        f"Concepts  {metrics['concepts']}. {overall(metrics)}",
        *textwrap.wrap(f"Registry  {_registry_news(outcome)}", 100, subsequent_indent=" " * 10),
        f"Reports   {nearby(outcome.report)} and {nearby(outcome.vocabulary_page)}",
    ]


def _registry_news(outcome: "Outcome") -> str:
    news, version = outcome.headline, outcome.version
    if outcome.champion != version:
        remedy = f"To promote it anyway: vidcodex promote {version}"
        return f"{news} Version {version}: {outcome.reason} {remedy}"
    return f"{news} {outcome.reason}" if outcome.is_new else news


def describe_explanation(explanation: "Explanation") -> list[str]:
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
    score: "Score", extent: Extent | None = None, added: Collection[str] = ()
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


def _in_full(score: "Score", extent: Extent, added: Collection[str] = ()) -> list[str]:
    rest = f"With others {score.others:+.1f} and base {score.base:+.1f}"
    return [*describe_score(score, extent, added), f"  {rest}, it scores {score.logit:+.1f}."]


def _bar(concept: "ShownConcept", score: "Score") -> str:
    length = round(BAR_WIDTH * concept.contribution / score.concepts[0].contribution)
    return ("█" * length).ljust(BAR_WIDTH)


def _how_and_when(concept: "ShownConcept", extent: Extent | None) -> str:
    sure, times = f"{concept.probability:4.0%}", f"{concept.start_s:.1f}-{concept.end_s:.1f} s"
    if not concept.present:
        return sure
    if extent is None:
        return f"{sure}  {times}"
    cell = (extent[1] - extent[0]) / TRACK_WIDTH
    first = min(round((concept.start_s - extent[0]) / cell), TRACK_WIDTH - 1)
    length = max(round((concept.end_s - extent[0]) / cell) - first, 1)
    return f"{sure}  {('·' * first + '━' * length).ljust(TRACK_WIDTH, '·')} {times}"

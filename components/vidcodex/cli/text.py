"""Results as lines of text."""

import os
import shlex
import shutil
import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from vidcodex.cli.console import printable
from vidcodex.evaluation.verdict import overall

if TYPE_CHECKING:
    from vidcodex.project.project import Outcome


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
    from vidcodex.stats import wilson_interval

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

"""Commands that show and change which model is in service."""

import textwrap
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import vidcodex
from vidcodex.cli.console import say

if TYPE_CHECKING:
    from vidcodex.registry.history import Entry, Event, History

RECENT = 10
COLUMNS = {
    "test clips": ("test_clips", ".0f"),
    "macro F1": ("model.macro_f1", ".3f"),
    "reasons borne out": ("reasons.precision", ".3f"),
    "clips with one": ("model.reasoned", ".3f"),
    "concepts": ("concepts", ".0f"),
}


def models(
    everything: Annotated[bool, Option("--all", help=f"Not just the last {RECENT}.")] = False,
) -> None:
    """Compare the registered versions, and show why the champion is the champion."""
    history = vidcodex.Project().models(last=None if everything else RECENT)
    if not history.entries:
        say("No model is registered yet. Train one with `vidcodex run`.")
    else:
        say(*_table(history), *(line for entry in history.entries for line in _story(entry)), "")
    if history.last_success:
        say(_event(history.last_success, "Last successful run: "))
    if history.failure:
        say(_event(history.failure, "Unfinished last run: "))


def promote(version: Annotated[int, Argument(help="From `vidcodex models`.")]) -> None:
    """Make a version the champion, whatever the gates say."""
    before = vidcodex.Project().promote(version)
    if before == version:
        say(f"Version {version} is the champion already.")
    elif before:
        say(f"Version {version} is the champion, in place of {before}.")
    else:
        say(f"Version {version} is the champion.")


def rollback() -> None:
    """Bring back the champion that the present one replaced."""
    say(f"Version {vidcodex.Project().rollback()} is the champion again.")


def _table(history: History) -> list[str]:
    lines = ["  ".join(["version", f"{'role':10}", f"{'registered':16}", *COLUMNS])]
    for entry in history.entries:
        figures = (
            (format(entry.metrics[name], form) if name in entry.metrics else "").rjust(len(title))
            for title, (name, form) in COLUMNS.items()
        )
        start = f"{entry.version:7}", f"{entry.role:10}", f"{entry.created.astimezone():%F %R}"
        lines.append("  ".join([*start, *figures]))
    if hidden := history.total - len(history.entries):
        lines.append(f"and {hidden} older, which --all lists")
    return lines


def _story(entry: Entry) -> list[str]:
    lines = ["", f"Version {entry.version}", *(_event(event, "  ") for event in entry.events)]
    if entry.came or entry.went:
        lines.append(f"  Concepts that came (+) and went (-) since version {entry.rival}:")
    return lines + [f"    + {n}" for n in entry.came] + [f"    - {n}" for n in entry.went]


def _event(event: Event, lead: str) -> str:
    start = f"{lead}{event[0].astimezone():%F %R}  "
    return textwrap.fill(event[1], 100, initial_indent=start, subsequent_indent=" " * len(start))

"""The registry as `vidcodex models` tells it."""

import tempfile
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vidcodex.ops.mlflow.tracking import Tracker
from vidcodex.ops.mlflow.versions import CHALLENGER, CHAMPION, Version, Versions
from vidcodex.pipeline.layout import Layout
from vidcodex.registry.record import VOCABULARY
from vidcodex.registry.register import RIVAL
from vidcodex.utils.files import read_json

if TYPE_CHECKING:
    import pandas as pd

Event = tuple[datetime, str]
Concepts = list[dict[str, Any]]


@dataclass(frozen=True)
class Entry:
    version: int
    created: datetime
    role: str  # champion, challenger, set aside, or nothing.
    metrics: dict[str, float]  # On the test clips of its own run.
    events: list[Event]
    rival: int | None  # The champion when it came. `came` and `went` count from that one.
    came: list[str]
    went: list[str]


@dataclass(frozen=True)
class History:
    entries: list[Entry]  # Newest first.
    total: int
    last_success: Event | None
    failure: Event | None  # Of this folder's last run, if it did not succeed.

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.json_normalize([asdict(entry) for entry in self.entries])


def read_history(layout: Layout, name: str, *, last: int | None) -> History:
    """Give the `last` versions, and any older one that has a role."""
    versions = Versions(Tracker(layout.root, name))
    by_number, aliases = {v.number: v for v in versions.all()}, versions.aliases()
    roles = {aliases[role]: role for role in (CHALLENGER, CHAMPION) if role in aliases}

    @cache
    def concepts(number: int | None) -> Concepts | None:
        if number not in by_number:
            return None
        with tempfile.TemporaryDirectory() as scratch:
            file = versions.artifact(by_number[number], VOCABULARY, Path(scratch))
            return read_json(file)["concepts"] if file else None

    def entry(version: Version) -> Entry:
        rival = int(version.tags.get(RIVAL) or 0) or None
        old = concepts(rival)
        new = old and concepts(version.number)
        run = versions.run_of(version)
        return Entry(
            version.number,
            version.created,
            roles.get(version.number, ("set aside" if versions.is_set_aside(version) else "")),
            run.data.metrics if run else {},
            version.events,
            rival,
            came=only_in(new, old) if old and new else [],
            went=only_in(old, new) if old and new else [],
        )

    newest = sorted(by_number, reverse=True)
    shown = sorted({*newest[:last], *roles}, reverse=True)
    entries = [entry(by_number[number]) for number in shown]
    return History(entries, len(newest), versions.last_success(), read_failure(layout))


def only_in(concepts: Concepts, others: Concepts) -> list[str]:
    """Name the concepts whose commonest phrase none of the others has. A new name is no change."""
    phrases = {phrase for other in others for phrase in other["phrases"]}
    return [c["name"] for c in concepts if phrases.isdisjoint(c["phrases"][:1])]


def read_failure(layout: Layout) -> Event | None:
    if not layout.failure.exists():
        return None
    time = datetime.fromtimestamp(layout.failure.stat().st_mtime, UTC)
    return time, layout.failure.read_text(encoding="utf-8")

"""What there is to say about a table's rows."""

from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

MAX_RANGES = 12


class Place(NamedTuple):
    table: str  # Empty, unless the annotations are a folder of tables.
    row: int


@dataclass(frozen=True, order=True)
class Dropped:
    table: str
    row: int
    reason: str
    video: str
    explanation: str
    intended: bool = False  # It is by design, and no sign of bad data.


@dataclass(frozen=True)
class Finding:
    """One thing that holds for some rows, or with no `places`, for the table as a whole."""

    text: str
    places: tuple[Place, ...] = ()

    def __str__(self) -> str:
        if not self.places:
            return self.text
        # Along a run of rows, the row number and the position grow together.
        by_run = groupby(
            enumerate(self.places), lambda pair: (pair[1].table, pair[1].row - pair[0])
        )
        runs = [[place for _, place in run] for _, run in by_run]
        named = ", ".join(_name(run[0], run[-1]) for run in runs[:MAX_RANGES])
        more = sum(map(len, runs[MAX_RANGES:]))
        rows = "Rows" if len(self.places) > 1 else "Row"
        rest = f" and {more} more" if more else ""
        return f"{rows} {named}{rest}: {self.text}"


def by_reason(dropped: list[Dropped]) -> list[Finding]:
    places: dict[str, list[Place]] = {}
    for drop in dropped:
        places.setdefault(drop.reason, []).append(Place(drop.table, drop.row))
    return [Finding(reason, tuple(rows)) for reason, rows in places.items()]


def _name(first: Place, last: Place) -> str:
    rows = f"{first.row}" if first == last else f"{first.row}-{last.row}"
    return f"{rows} of {first.table}" if first.table else rows

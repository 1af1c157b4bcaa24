"""The clips, labels and explanations that a table holds, and what there is to say of its rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, NamedTuple

import pandas as pd

MAX_RANGES = 12
CLIP_KEY = ["video", "clip_start_s", "clip_end_s"]
SPLITS = ("train", "val", "test")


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


@dataclass(frozen=True)
class Annotations:
    """`rows` has the table's columns, with `table` and `row` to say where each row is."""

    rows: pd.DataFrame
    dropped: tuple[Dropped, ...] = ()
    notes: tuple[Finding, ...] = ()
    block_s: float | None = None  # Set if recordings may be divided between splits.
    # Once splits are assigned: what splits.csv should hold, and which clips are copies.
    splits: pd.DataFrame = field(default_factory=pd.DataFrame)
    copies: pd.DataFrame = field(default_factory=pd.DataFrame)

    def without(self, unwanted: pd.Series, reason: str, *, intended: bool = False) -> Annotations:
        """Leave rows out. In `reason`, `{column}` stands for each row's value."""
        if not unwanted.any():
            return self
        dropped = (
            Dropped(
                r["table"],
                r["row"],
                reason.format(**r),
                r["video"],
                r.get("explanation", ""),
                intended,
            )
            for r in self.rows[unwanted].to_dict("records")
        )
        return replace(
            self, rows=self.rows[~unwanted], dropped=tuple(sorted([*self.dropped, *dropped]))
        )

    def noting(self, text: str, *, at: pd.Series | None = None) -> Annotations:
        """Add a warning about the whole table, or about the rows marked, if any are."""
        if at is not None and not at.any():
            return self
        marked = [] if at is None else self.rows.loc[at, ["table", "row"]].itertuples(index=False)
        return replace(self, notes=(*self.notes, Finding(text, tuple(Place(*p) for p in marked))))

    def left_out(self, *, intended: bool) -> list[Finding]:
        return by_reason([drop for drop in self.dropped if drop.intended == intended])

    def assign(self, **columns: Any) -> Annotations:
        return replace(self, rows=self.rows.assign(**columns))

    def clip_numbers(self) -> pd.Series:
        """Number each row's clip, in the order of `clips()`, whatever the order of the rows."""
        return self.rows.groupby(CLIP_KEY, dropna=False).ngroup()

    def clips(self, *, also: Sequence[str] = ()) -> pd.DataFrame:
        """Give one row for each clip, with `explained` in place of its explanations."""
        rows = self.rows.assign(explained=self.rows["explanation"] != "")
        shared = [n for n in ("label", "split", "group", "unit", "fold", *also) if n in rows]
        merging = dict.fromkeys(shared, "first") | {"explained": "any"}
        return rows.groupby(CLIP_KEY, dropna=False).agg(merging).reset_index()

    def explanations(self) -> pd.DataFrame:
        """Give the columns clip and text, for the rows that have an explanation."""
        table = pd.DataFrame({"clip": self.clip_numbers(), "text": self.rows["explanation"]})
        return table[table["text"] != ""].sort_values(["clip", "text"], ignore_index=True)

    def ledger(self) -> pd.DataFrame:
        """List every row, with the reason in `left_out` if it was.

        Such a row's explanation is left out too, since it may be a test clip's, now or later.
        """
        kept = self.rows[["table", "row", "video", "split", "explanation"]]
        dropped = [(d.table, d.row, d.video, d.reason) for d in self.dropped]
        left_out = pd.DataFrame(dropped, columns=["table", "row", "video", "left_out"])
        ledger = pd.concat([kept, left_out]).astype({"row": int}).fillna("")
        ledger = ledger.sort_values(["table", "row"], ignore_index=True)
        return ledger if ledger["table"].ne("").any() else ledger.drop(columns="table")

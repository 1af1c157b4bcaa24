"""The clips, labels and explanations that a table holds, and what there is to say of its rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby
from typing import Any, NamedTuple

import pandas as pd

MAX_RANGES, MAX_NAMES = 12, 5
NO_ROW = 0  # The row of a clip that only a folder gives. Its `table` is then its own path.
CLIP_KEY = ["video", "clip_start_s", "clip_end_s"]
SPLITS = ("train", "val", "test")
ONE_LABEL = "A clip can have only one label. Choose one, or make a label of the combination."
NO_FRAMES = (
    "Folders of frames are not read. Make a video of each: "
    "ffmpeg -framerate 25 -pattern_type glob -i 'FOLDER/*.jpg' FOLDER.mp4"
)


class Place(NamedTuple):
    table: str  # Empty, unless the annotations are a folder.
    row: int


@dataclass(frozen=True, order=True)
class Dropped:
    table: str
    row: int
    reason: str
    video: str
    explanation: str
    intended: bool = False  # It is by design, and no sign of bad data.
    kind: str = field(default="", compare=False)  # What its reason shares with others like it.


@dataclass(frozen=True)
class Finding:
    """One thing that holds for some rows, or with no `places`, for the table as a whole."""

    text: str
    places: tuple[Place, ...] = ()

    def __str__(self) -> str:
        if not self.places:
            return self.text
        files = [place.table for place in self.places if place.row == NO_ROW]
        rows = list(dict.fromkeys(place for place in self.places if place.row != NO_ROW))
        if not rows and not files[1:] and self.text.startswith(files[0]):
            return self.text
        where = filter(None, [_name_rows(rows) if rows else "", some(files)])
        return f"{', '.join(where)}: {self.text}"


def some(names: Sequence[str]) -> str:
    """List the first few, and count the rest."""
    more = len(names) - MAX_NAMES
    return ", ".join(names[:MAX_NAMES]) + (f" and {more} more" if more > 0 else "")


def by_reason(dropped: list[Dropped]) -> list[Finding]:
    """Give one finding for each reason. Many that differ only in a name become one."""
    kinds: dict[str, dict[str, list[Place]]] = {}
    for drop in dropped:
        reasons = kinds.setdefault(drop.kind, {})
        reasons.setdefault(drop.reason, []).append(Place(drop.table, drop.row))
    findings = []
    for reasons in kinds.values():
        if len(reasons) > MAX_NAMES:
            text = f"{next(iter(reasons))}, and {len(reasons) - 1} more like it"
            reasons = {text: sorted(chain(*reasons.values()))}
        findings += [Finding(reason, tuple(places)) for reason, places in reasons.items()]
    return findings


def _name_rows(places: list[Place]) -> str:
    # Along a run of rows, the row number and the position grow together.
    by_run = groupby(enumerate(places), lambda pair: (pair[1].table, pair[1].row - pair[0]))
    runs = [[place for _, place in run] for _, run in by_run]
    named = ", ".join(_name(run[0], run[-1]) for run in runs[:MAX_RANGES])
    more = sum(map(len, runs[MAX_RANGES:]))
    return f"{'Rows' if places[1:] else 'Row'} {named}" + (f" and {more} more" if more else "")


def _name(first: Place, last: Place) -> str:
    rows = f"{first.row}" if first == last else f"{first.row}-{last.row}"
    return f"{rows} of {first.table}" if first.table else rows


@dataclass(frozen=True)
class Annotations:
    """`rows` has the table's columns, with `table` and `row` to say where each row is."""

    rows: pd.DataFrame
    dropped: tuple[Dropped, ...] = ()
    notes: tuple[Finding, ...] = ()
    remarks: tuple[Finding, ...] = ()  # How the input was understood. These are no warnings.
    foreign: frozenset[str] = frozenset()  # A folder's path lists and Hugging Face tables.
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
                f"{reason} {r.get('problem')}",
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
        ledger["table"] = ledger["table"].mask(ledger["row"] == NO_ROW, "")
        return ledger if ledger["table"].ne("").any() else ledger.drop(columns="table")

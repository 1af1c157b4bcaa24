"""The clips, labels and explanations that a table holds, and the rows that were left out."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

CLIP_KEY = ["video", "clip_start_s", "clip_end_s"]


@dataclass(frozen=True, order=True)
class Dropped:
    row: int
    reason: str
    explanation: str
    intended: bool = False  # The user asked for it, so it is no sign of bad data.


@dataclass(frozen=True)
class Annotations:
    """`rows` has the table's columns, and `row`, the number that a spreadsheet shows."""

    rows: pd.DataFrame
    dropped: tuple[Dropped, ...] = ()

    def without(self, unwanted: pd.Series, reason: str, *, intended: bool = False) -> "Annotations":
        """Leave rows out. In `reason`, `{column}` stands for each row's value."""
        dropped = (
            Dropped(row["row"], reason.format(**row), row["explanation"], intended)
            for row in self.rows[unwanted].to_dict("records")
        )
        return Annotations(self.rows[~unwanted], tuple(sorted([*self.dropped, *dropped])))

    def assign(self, **columns: Any) -> "Annotations":
        return replace(self, rows=self.rows.assign(**columns))

    def clip_numbers(self) -> pd.Series:
        """Number each row's clip, in the order of `clips()`, whatever the order of the rows."""
        return self.rows.groupby(CLIP_KEY, dropna=False).ngroup()

    def clips(self) -> pd.DataFrame:
        """Give one row for each clip, with `explained` in place of its explanations."""
        rows = self.rows.assign(explained=self.rows["explanation"] != "")
        shared = [name for name in ("label", "split", "group", "sha256") if name in rows]
        merging = dict.fromkeys(shared, "first") | {"explained": "any"}
        return rows.groupby(CLIP_KEY, dropna=False).agg(merging).reset_index()

    def explanations(self) -> pd.DataFrame:
        """Give the columns clip and text, for the rows that have an explanation."""
        table = pd.DataFrame({"clip": self.clip_numbers(), "text": self.rows["explanation"]})
        return table[table["text"] != ""].sort_values(["clip", "text"], ignore_index=True)

    def ledger(self) -> pd.DataFrame:
        """List every row of the table, with the reason in `left_out` if it was."""
        kept = self.rows[["row", "video", "split", "explanation"]]
        dropped = [(drop.row, drop.explanation, drop.reason) for drop in self.dropped]
        left_out = pd.DataFrame(dropped, columns=["row", "explanation", "left_out"])
        ledger = pd.concat([kept, left_out]).astype({"row": int}).fillna("")
        return ledger.sort_values("row", ignore_index=True)

    def summary(self) -> dict[str, Any]:
        clips = self.clips()
        return {
            "rows": len(self.rows) + len(self.dropped),
            "clips": len(clips),
            "labels": {label: int(n) for label, n in clips.groupby("label").size().items()},
            "dropped": [{"row": drop.row, "reason": drop.reason} for drop in self.dropped],
        }

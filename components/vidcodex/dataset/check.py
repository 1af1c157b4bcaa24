"""What a run would make of a table."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from vidcodex.dataset.annotations import SPLITS, Annotations
from vidcodex.dataset.findings import Dropped, Finding, by_reason
from vidcodex.dataset.sufficiency import obstacles


@dataclass(frozen=True, repr=False)
class Check:
    rows: int
    splits: pd.DataFrame  # Clips, by label and split.
    dropped: list[Dropped]
    warnings: list[Finding]  # A run goes on with these.
    obstacles: list[str]  # A run stops for these.
    estimate_s: float | None  # None if no video was opened, or a run would stop.

    @classmethod
    def of(cls, data: Annotations, *, estimate_s: float | None) -> "Check":
        clips, found = data.clips(), obstacles(data)
        splits = pd.crosstab(clips["label"], clips["split"]).reindex(columns=SPLITS, fill_value=0)
        rows, estimate_s = len(data.rows) + len(data.dropped), None if found else estimate_s
        return cls(rows, splits, list(data.dropped), list(data.notes), found, estimate_s)

    @property
    def labels(self) -> dict[str, int]:
        return {str(label): int(clips) for label, clips in self.splits.sum(axis=1).items()}

    @property
    def clips(self) -> int:
        return sum(self.labels.values())

    def to_dict(self) -> dict[str, Any]:
        """Give what `vidcodex check --json` prints."""
        dropped = [
            {"row": drop.row, "reason": drop.reason} | ({"table": drop.table} if drop.table else {})
            for drop in self.dropped
        ]
        return {"rows": self.rows, "clips": self.clips, "labels": self.labels, "dropped": dropped}

    def to_frame(self) -> pd.DataFrame:
        """List every problem, by row."""
        problems = [(drop.table, drop.row, "left out", drop.reason) for drop in self.dropped]
        problems += [(*place, "kept", note.text) for note in self.warnings for place in note.places]
        frame = pd.DataFrame(problems, columns=["table", "row", "action", "problem"])
        return frame.sort_values(["table", "row"], ignore_index=True)

    def __repr__(self) -> str:
        counts = self.splits.assign(clips=self.splits.sum(axis=1))
        table = counts.rename_axis(index=None, columns=None).to_string().splitlines()
        sections = {
            f"{self.rows} rows, {self.clips} clips": table if self.clips else [],
            f"Left out, {len(self.dropped)} rows:": by_reason(self.dropped),
            "To look at:": self.warnings,
            "A run would stop:": self.obstacles,
        }
        parts = [
            "\n  ".join([title, *map(str, lines)])
            for number, (title, lines) in enumerate(sections.items())
            if lines or number == 0
        ]
        if self.estimate_s:
            parts.append(
                f"A first run should take about {_duration(self.estimate_s)} without a GPU."
            )
        return "\n\n".join(parts)


def _duration(seconds: float) -> str:
    return (
        f"{seconds / 3600:.1f} hours" if seconds > 7200 else f"{max(seconds / 60, 2):.0f} minutes"
    )

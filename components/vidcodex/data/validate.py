"""Validate a table: what stops a run, what only looks wrong, and the report of both."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from vidcodex.data.annotations import (
    CLIP_KEY,
    NO_ROW,
    SPLITS,
    Annotations,
    Dropped,
    Finding,
    by_reason,
    some,
)
from vidcodex.data.assignment import assign_splits
from vidcodex.data.clean import read_annotations
from vidcodex.data.copies import find_copies, no_copies, without_disputed_copies
from vidcodex.data.folds import FOLDS, FOLDS_TO_COMPARE, fold_views, is_cross_validated
from vidcodex.data.footage import with_readable_videos
from vidcodex.data.formats import Source
from vidcodex.data.label_warnings import WANTED_CLIPS, with_label_warnings
from vidcodex.data.recordings import noting_shared_recordings
from vidcodex.data.split import label_names, unexplained_labels
from vidcodex.data.split_file import no_splits
from vidcodex.data.stratify import MIN_TRAINING_CLIPS
from vidcodex.errors import InputError
from vidcodex.params import DataParams

MAX_LOST_SHARE = 0.3
MAX_CAUSES = 5

log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Check:
    rows: int
    splits: pd.DataFrame  # Clips, by label and split.
    assignment: pd.DataFrame  # Each clip, with its split, and its fold of cross-validation.
    dropped: list[Dropped]
    warnings: list[Finding]  # A run goes on with these.
    obstacles: list[str]  # A run stops for these.
    estimate_s: float | None  # None if no video was opened, or a run would stop.
    remarks: list[Finding]  # How the input was understood.
    explained: int  # Clips.
    unit: str  # What `rows` counts: rows, files, or both.

    @classmethod
    def of(cls, data: Annotations, *, estimate_s: float | None) -> Check:
        clips, found = data.clips(), obstacles(data)
        splits = pd.crosstab(clips["label"], clips["split"]).reindex(columns=SPLITS, fill_value=0)
        rows, estimate_s = len(data.rows) + len(data.dropped), None if found else estimate_s
        assignment = clips[[*CLIP_KEY, "label", "split", "fold"]]
        return cls(
            rows,
            splits,
            assignment,
            list(data.dropped),
            list(data.notes),
            found,
            estimate_s,
            list(data.remarks),
            int(clips["explained"].sum()),
            _unit(data),
        )

    @property
    def labels(self) -> dict[str, int]:
        return {str(label): int(clips) for label, clips in self.splits.sum(axis=1).items()}

    @property
    def clips(self) -> int:
        return sum(self.labels.values())

    def to_dict(self) -> dict[str, Any]:
        """Give what `vidcodex check --json` prints."""
        dropped = [
            {"row": None, "reason": drop.reason, "video": drop.video}
            if drop.row == NO_ROW
            else {"row": drop.row, "reason": drop.reason}
            | ({"table": drop.table} if drop.table else {})
            for drop in self.dropped
        ]
        splits = self.assignment[[*CLIP_KEY, "split"]].astype(object)
        return {
            "rows": self.rows,
            "clips": self.clips,
            "labels": self.labels,
            "dropped": dropped,
            "splits": splits.where(splits.notna(), None).to_dict("records"),
        }

    def to_frame(self) -> pd.DataFrame:
        """List every problem, by row."""
        problems = [(drop.table, drop.row, "left out", drop.reason) for drop in self.dropped]
        problems += [(*place, "kept", note.text) for note in self.warnings for place in note.places]
        frame = pd.DataFrame(problems, columns=["table", "row", "action", "problem"])
        return frame.sort_values(["table", "row"], ignore_index=True)

    def __repr__(self) -> str:
        counts = self.splits.assign(clips=self.splits.sum(axis=1))
        counts = counts if counts["val"].any() else counts.drop(columns="val")
        table = counts.rename_axis(index=None, columns=None).to_string().splitlines()
        if is_cross_validated(self.assignment):
            table.append(f"Training clips also validate, in {FOLDS} folds. --json lists each clip.")
        explained = "" if self.explained == self.clips else f", {self.explained} of them explained"
        sections = {
            f"{self.rows} {self.unit}, {self.clips} clips{explained}": table if self.clips else [],
            "How it was read:": self.remarks,
            f"Left out, {len(self.dropped)} {self.unit}:": by_reason(self.dropped),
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


def _unit(data: Annotations) -> str:
    is_file = {
        row == NO_ROW for row in (*data.rows["row"].unique(), *(d.row for d in data.dropped))
    }
    return "rows and files" if len(is_file) > 1 else "files" if any(is_file) else "rows"


def _duration(seconds: float) -> str:
    return (
        f"{seconds / 3600:.1f} hours" if seconds > 7200 else f"{max(seconds / 60, 2):.0f} minutes"
    )


def obstacles(data: Annotations) -> list[str]:
    """Give every reason why a run would stop."""
    found = _row_obstacles(data)
    clips = data.clips()
    if clips["label"].nunique() >= 2:
        found += split_obstacles(clips)
    return found


def require_usable(data: Annotations, *, for_training: bool = True) -> None:
    """Stop if too little is left. Otherwise, warn of what was left out and what looks wrong."""
    lost = data.left_out(intended=False)
    causes = _listed(lost)
    if found := obstacles(data) if for_training else _row_obstacles(data):
        raise InputError(
            "\n".join(found) + (f"\nThese {_unit(data)} were left out:{causes}" if lost else "")
        )
    if lost:
        log.warning("Left out %d of %d %s:%s", *_lost_and_total(data), _unit(data), causes)
    if by_design := data.left_out(intended=True):
        log.info("Set aside:%s", _listed(by_design))
    for remark in data.remarks:
        log.info("%s", remark)
    for note in data.notes:
        log.warning("%s", note)


def require_splits(clips: pd.DataFrame) -> None:
    if found := split_obstacles(clips):
        raise InputError("\n".join(found))


def split_obstacles(clips: pd.DataFrame) -> list[str]:
    """The labels of test clips may be hidden."""
    remedy = "or mark the splits in a 'split' column"
    by_time = " To split recordings by time, give no group, and set a short data.block_s."
    by_time = by_time if clips["clip_end_s"].notna().any() else ""
    found = [
        f"None of the {len(clips)} clips, in {clips['group'].nunique()} videos or groups, falls in "
        f"the {name} split. Add more, {remedy}.{by_time}"
        for name in ("train", "test")
        if not (clips["split"] == name).any()
    ]
    training = clips[clips["split"] == "train"]
    if not found and not fold_views(clips, count=FOLDS_TO_COMPARE):
        found.append(
            f"The {len(training)} training clips are in {training['unit'].nunique()} videos or "
            f"groups, so none can be held out to validate on. Add more, {remedy}.{by_time}"
        )
    labels = sorted(set(clips["label"].dropna()))
    if untrained := sorted(set(labels) - set(label_names(clips))):
        found.append(
            f"No clip labelled {some(list(map(repr, untrained)))} falls in the train split. Add "
            f"some, list the label in data.ignore_labels, {remedy}."
        )
    for split, least, use in (("train", MIN_TRAINING_CLIPS, "learned"), ("test", 1, "measured")):
        counts = clips["label"][clips["split"] == split].value_counts()
        short = [label for label in labels if counts.get(label, 0) < least]
        if len(counts) and len(labels) - len(short) < 2 and short:
            found.append(
                f"'{short[0]}' cannot be {use} on the {counts.get(short[0], 0)} of its clips in "
                f"the {split} split, and a classifier needs two labels. Add clips until each has "
                f"about {WANTED_CLIPS}, {remedy}."
            )
    return found


def _row_obstacles(data: Annotations) -> list[str]:
    (lost, total), labels = _lost_and_total(data), data.rows["label"].nunique()
    if lost > MAX_LOST_SHARE * total:
        share = f"{lost} of {total} {_unit(data)}"
        return [f"{share} cannot be used, which is too many. Mend or delete them."]
    need = f"A classifier needs two labels, with about {WANTED_CLIPS} clips each."
    return [f"{need} The data has {labels}."] if labels < 2 else []


def _listed(findings: list[Finding]) -> str:
    more = "\n  and more, which `vidcodex check` lists" if len(findings) > MAX_CAUSES else ""
    return "".join(f"\n  {finding}" for finding in findings[:MAX_CAUSES]) + more


def _lost_and_total(data: Annotations) -> tuple[int, int]:
    lost = sum(not drop.intended for drop in data.dropped)
    return lost, lost + len(data.rows)


def with_warnings(data: Annotations) -> Annotations:
    clips = data.clips()
    if (silent := unexplained_labels(clips))[1:]:  # One such label, like "normal", is by design.
        data = data.noting(
            f"No training clip labelled {some(list(map(repr, silent)))} has an explanation, so "
            "these labels cannot be told apart, unless curation.yaml describes them."
        )
    return noting_shared_recordings(with_label_warnings(data))


def usable_annotations(
    table: Source, videos: Path | None, params: DataParams, *, recorded: pd.DataFrame | None = None
) -> Annotations:
    """Read, clean and split a table, and check its videos unless `videos` is None.

    `recorded` is what a project's splits.csv holds.
    """
    recorded, copies = no_splits() if recorded is None else recorded, no_copies()
    block_s = max(recorded["block_s"].dropna(), default=None)
    data = read_annotations(table, params, videos=videos, block_s=block_s)
    if videos is not None:
        data = without_disputed_copies(with_readable_videos(data, videos))
        copies = find_copies(data, recorded, videos)
    return with_warnings(assign_splits(data, params, recorded, copies))

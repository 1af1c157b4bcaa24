"""Whether enough is left of a table to learn from, and if not, what more is needed."""

import logging

import pandas as pd

from vidcodex.dataset.annotations import SPLITS, Annotations
from vidcodex.dataset.concerns import WANTED_CLIPS
from vidcodex.dataset.findings import Finding
from vidcodex.dataset.split import label_names
from vidcodex.errors import InputError

MAX_LOST_SHARE = 0.3
MIN_TRAINING_CLIPS = 3
MAX_CAUSES = 5

log = logging.getLogger(__name__)


def obstacles(data: Annotations) -> list[str]:
    """Give every reason why a run would stop."""
    found = _row_obstacles(data)
    clips = data.clips()
    if clips["label"].nunique() >= 2:
        found += split_obstacles(clips)
        if not clips["explained"][clips["split"] == "train"].any():
            found.append("No training clip has an explanation, so there are no concepts to find.")
    return found


def require_usable(data: Annotations, *, for_training: bool = True) -> None:
    """Stop if too little is left. Otherwise, warn of what was left out and what looks wrong."""
    lost = data.left_out(intended=False)
    causes = _listed(lost)
    if found := obstacles(data) if for_training else _row_obstacles(data):
        raise InputError(
            "\n".join(found) + (f"\nThese rows were left out:{causes}" if lost else "")
        )
    if lost:
        log.warning("Left out %d of %d rows:%s", *_lost_and_total(data), causes)
    if by_design := data.left_out(intended=True):
        log.info("Set aside:%s", _listed(by_design))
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
        for name in SPLITS
        if not (clips["split"] == name).any()
    ]
    labels = sorted(set(clips["label"].dropna()))
    found += [
        f"No clip labelled '{label}' falls in the train split. Add some, list it in "
        f"data.ignore_labels, {remedy}."
        for label in sorted(set(labels) - set(label_names(clips)))
    ]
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
        return [f"{lost} of {total} rows cannot be used, which is too many. Mend or delete them."]
    need = f"A classifier needs two labels, with about {WANTED_CLIPS} clips each."
    return [f"{need} The table has {labels}."] if labels < 2 else []


def _listed(findings: list[Finding]) -> str:
    more = "\n  and more, which `vidcodex check` lists" if len(findings) > MAX_CAUSES else ""
    return "".join(f"\n  {finding}" for finding in findings[:MAX_CAUSES]) + more


def _lost_and_total(data: Annotations) -> tuple[int, int]:
    lost = sum(not drop.intended for drop in data.dropped)
    return lost, lost + len(data.rows)

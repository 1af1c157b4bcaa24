"""CoDEX step 1: tidy the table's values, and leave out the rows that cannot be used."""

import logging
import posixpath
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from vidcodex.dataset.annotations import Annotations
from vidcodex.dataset.split import SPLITS, marked_splits
from vidcodex.dataset.table import read_table
from vidcodex.errors import InputError
from vidcodex.params import DataParams

SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}
MIN_CLIPS_PER_LABEL = 3
MAX_EXPLANATION_LENGTH = 5_000
MAX_LOST_SHARE = 0.3

log = logging.getLogger(__name__)


def read_annotations(table: Path, params: DataParams) -> Annotations:
    """Read and clean a table. No video is opened."""
    data = Annotations(read_table(table, params.columns))
    overflow = "it has more values than the header: put text that holds a separator in quotes"
    data = data.without(data.rows["overflow"], overflow)
    data = data.without(data.rows["video"] == "", "it names no video")
    # Before any more rows go, since the one that marks a group as test may be among them.
    data = _read_splits(data.assign(video=data.rows["video"].map(_tidy_path)))
    data = data.without(data.rows["label"] == "", "it has no label")
    too_long = data.rows["explanation"].str.len() > MAX_EXPLANATION_LENGTH
    data = data.without(too_long, f"its explanation is over {MAX_EXPLANATION_LENGTH} characters")
    data = data.assign(label=_one_spelling(data.rows))
    ignored = data.rows["label"].map(_fold).isin([_fold(name) for name in params.ignore_labels])
    data = data.without(ignored, "the label '{label}' is in data.ignore_labels", intended=True)
    data = _read_times(data)
    return without_rare_labels(_keep_majority_labels(data))


def without_rare_labels(data: Annotations) -> Annotations:
    clips = data.clip_numbers().groupby(data.rows["label"]).transform("nunique")
    reason = f"the label '{{label}}' has fewer than {MIN_CLIPS_PER_LABEL} clips"
    return data.without(clips < MIN_CLIPS_PER_LABEL, reason)


def require_usable(data: Annotations) -> None:
    """Stop if too little is left to learn from. Otherwise, warn of what was left out."""
    lost = [drop for drop in data.dropped if not drop.intended]
    causes = "".join(f"\n  row {drop.row}: {drop.reason}" for drop in lost[:5])
    causes += f"\n  and {len(lost) - 5} more, which `vidcodex check` lists" * (len(lost) > 5)
    total = len(lost) + len(data.rows)
    if len(lost) > MAX_LOST_SHARE * total:
        raise InputError(f"{len(lost)} of {total} rows cannot be used:{causes}")
    if (labels := data.rows["label"].nunique()) < 2:
        raise InputError(f"A classifier needs two labels, and the table has {labels}.{causes}")
    if lost:
        log.warning("Left out %d of %d rows:%s", len(lost), total, causes)


def _tidy_path(video: str) -> str:
    return posixpath.normpath(video.replace("\\", "/"))


def _fold(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())


def _one_spelling(rows: pd.DataFrame) -> pd.Series:
    """Give labels that differ only in case or spacing their commonest spelling."""
    counts = Counter(rows["label"])
    spelling = {_fold(label): label for label in sorted(counts, key=lambda s: (counts[s], s))}
    return rows["label"].map(lambda label: spelling[_fold(label)])


def _read_splits(data: Annotations) -> Annotations:
    names = data.rows["split"].map(lambda typed: SPLIT_NAMES.get(typed.casefold(), typed))
    data = marked_splits(data.assign(split=names))
    known = data.rows["split"].isin(SPLITS)
    return data.without(~known, "its split is '{split}', not train, val or test")


def _read_times(data: Annotations) -> Annotations:
    for column in ("clip_start_s", "clip_end_s"):
        # "1,5" has a decimal comma. "1,500" could be either, and is refused.
        typed = data.rows[column].str.replace(r"^(\d+),(\d\d?)$", r"\1.\2", regex=True)
        seconds = pd.to_numeric(typed, errors="coerce").astype(float)
        bad = (data.rows[column] != "") & ~(np.isfinite(seconds) & (seconds >= 0))
        data = data.without(bad, f"its {column} is '{{{column}}}', not seconds such as 12.5")
        data = data.assign(**{column: seconds[~bad]})
    backwards = data.rows["clip_end_s"] <= data.rows["clip_start_s"].fillna(0)
    return data.without(backwards, "its clip_end_s is not after its clip_start_s")


def _keep_majority_labels(data: Annotations) -> Annotations:
    clip, label = data.clip_numbers(), data.rows["label"]
    votes = label.groupby([clip, label]).transform("size")
    leads = votes == votes.groupby(clip).transform("max")
    tied = label.where(leads).groupby(clip).transform("nunique") > 1
    data = data.without(tied, "the rows of {video} tie on its label")
    return data.without(~leads[~tied], "most rows of {video} give another label than '{label}'")

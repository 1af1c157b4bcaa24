"""Give each clip a split that depends on its name alone, so that adding data moves no clip.

Where recordings are too few to split whole, they are split by blocks of time.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vidcodex.data.annotations import SPLITS, Annotations
from vidcodex.data.spelling import fold, one_spelling
from vidcodex.params import DataParams
from vidcodex.utils.files import value_hash

SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}
MIN_RECORDINGS = 20  # With fewer, a split drawn by recording is often empty.
MIN_SEGMENTS_PER_RECORDING = 3
SEGMENTS_PER_BLOCK = 6
GAP_SHARE = 1 / 8  # Of a block.
# Stepping by this spreads any run of blocks evenly over the splits.
GOLDEN_RATIO = (5**0.5 - 1) / 2


def marked_splits(data: Annotations, params: DataParams) -> Annotations:
    """Spread the table's own marks over each video and group. What has none is train.

    Where marks disagree, the rows go, so that no footage is both learned from and tested on.
    """
    typed = data.rows["split"]
    data = data.assign(split=typed.map({t: SPLIT_NAMES.get(fold(t), t) for t in typed.unique()}))
    unknown = ~data.rows["split"].isin(["", *SPLITS])
    data = data.without(unknown, "its split is '{split}', not train, val or test")

    group, torn = _agreed(one_spelling(data.rows["group"]), by=[data.rows["video"]])
    data = data.assign(group=group.fillna(data.rows["video"]))
    data = data.without(torn, "the rows of {video} give it different groups")

    data = replace(data, block_s=params.block_s or block_length(data.rows))
    unit = [data.rows["group"]]
    if data.block_s:
        unit.append(data.clip_numbers().where(divisible(data.rows), -1))
    split, torn = _agreed(data.rows["split"], by=unit)
    data = data.assign(split=split.fillna("train"))
    return data.without(torn, "the rows of {group} give it different splits, but it must have one")


def carve_splits(data: Annotations, params: DataParams) -> Annotations:
    """Carve whichever of val and test the table lacks from train, a whole group at a time."""
    rows, marked = data.rows, data.rows["split"]
    lot = rows["group"].map({group: _lot(group) for group in rows["group"].unique()}).astype(float)
    if data.block_s:
        lot = lots_by_block(rows, lot, data.block_s)
    split = marked
    # The two draw from opposite ends, so that one's share never moves the other's clips.
    for name, drawn in (("val", lot < params.val_share), ("test", lot >= 1 - params.test_share)):
        if not (marked == name).any():
            split = split.mask((marked == "train") & drawn, name)
    return with_gaps(data.assign(split=split))


def split_rows(clips: pd.DataFrame, split: str, readable: NDArray[np.bool_]) -> NDArray[np.intp]:
    return np.flatnonzero((clips["split"] == split).to_numpy() & readable)


def unexplained_labels(clips: pd.DataFrame) -> list[str]:
    """List the labels that people never explain. They mean that nothing happened, like "normal"."""
    explained = clips["label"][clips["explained"] & (clips["split"] == "train")]
    return sorted(set(label_names(clips)) - set(explained))


def concepts_known(clips: pd.DataFrame) -> NDArray[np.bool_]:
    return (clips["explained"] | clips["label"].isin(unexplained_labels(clips))).to_numpy()


def label_names(clips: pd.DataFrame) -> list[str]:
    """List the labels that a model learns, in the order of its outputs."""
    return sorted(set(clips["label"][clips["split"] == "train"]))


def label_numbers(labels: pd.Series, names: list[str]) -> NDArray[np.intp]:
    return labels.map(names.index).to_numpy(np.intp)


def _lot(group: str) -> float:
    return int(value_hash(group)[:8], 16) / 16**8


def _agreed(values: pd.Series, *, by: list[pd.Series]) -> tuple[pd.Series, pd.Series]:
    """Fill blanks from the rows that share `by`, and mark those among which values differ."""
    given = values.where(values != "").groupby(by)
    return given.transform("first"), given.transform("nunique") > 1


def divisible(rows: pd.DataFrame) -> pd.Series:
    """Mark the rows that may be split by time. The user's own groups stay whole."""
    return rows["group"] == rows["video"]


def block_length(rows: pd.DataFrame) -> float | None:
    """Choose the seconds in a block, or None if the recordings can be split whole."""
    segments = rows[divisible(rows)].dropna(subset="clip_end_s")
    segments = segments.drop_duplicates(["video", "clip_start_s", "clip_end_s"])
    recordings = rows["group"].nunique()
    if recordings >= MIN_RECORDINGS or len(segments) < MIN_SEGMENTS_PER_RECORDING * max(
        recordings, 1
    ):
        return None
    usual = (segments["clip_end_s"] - segments["clip_start_s"].fillna(0)).median()
    # A power of two, so that more segments of the same kind leave it as it is.
    return float(2 ** np.ceil(np.log2(SEGMENTS_PER_BLOCK * usual)))


def lots_by_block(rows: pd.DataFrame, lots: pd.Series, block_s: float) -> pd.Series:
    blocks = (rows["clip_start_s"].fillna(0) // block_s).where(divisible(rows), 0)
    return (lots + blocks * GOLDEN_RATIO) % 1


def with_gaps(data: Annotations) -> Annotations:
    """Leave out each clip that lies too near one of a later split: train, then val, then test."""
    rows, block_s = data.rows, data.block_s
    if not block_s or not (rows.groupby("video")["split"].nunique() > 1).any():
        return data
    gap = GAP_SHARE * block_s
    spans = pd.DataFrame(
        {
            "start": rows["clip_start_s"].fillna(0),
            "end": rows["clip_end_s"].fillna(np.inf),
            "rank": rows["split"].map(SPLITS.index),
        }
    ).sort_values("start")
    near = pd.Series(False, rows.index)
    for _, recording in spans.groupby(rows["video"]):
        for rank, own in recording.groupby("rank"):
            later = recording[recording["rank"] > rank]
            reach = np.r_[-np.inf, later["end"].cummax()]
            begun = np.searchsorted(later["start"], own["end"] + gap)
            near[own.index] = reach[begun] > own["start"] - gap
    data = data.without(near, f"it is within {gap:g} s of a clip in another split", intended=True)
    return data.noting(
        f"Recordings are split by time: as marked, or else in blocks of {block_s:g} s, "
        f"with gaps of {gap:g} s that leave out {near.sum()} rows."
        f" So test clips share recordings with training clips, and the "
        f"figures may not hold for a new recording. From {MIN_RECORDINGS} recordings on, each "
        "stays in one split, unless data.block_s is set."
    )

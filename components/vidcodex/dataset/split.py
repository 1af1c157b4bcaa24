"""Give each clip a split that depends on its name alone, so that adding data moves no clip."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vidcodex.dataset.annotations import Annotations
from vidcodex.dataset.blocks import block_length, lots_by_block, with_gaps
from vidcodex.files import value_hash
from vidcodex.params import DataParams


def marked_splits(data: Annotations) -> Annotations:
    """Spread the table's own marks over each video and group. What has none is train.

    Where marks disagree, the rows go, so that no footage is both learned from and tested on.
    """
    group, torn = _agreed(data.rows["group"], by=data.rows["video"])
    data = data.assign(group=group.fillna(data.rows["video"]))
    data = data.without(torn, "the rows of {video} give it different groups")
    split, torn = _agreed(data.rows["split"], by=data.rows["group"])
    data = data.assign(split=split.fillna("train"))
    return data.without(torn, "the rows of {group} give it different splits, but it must have one")


def carve_splits(data: Annotations, params: DataParams) -> Annotations:
    """Carve whichever of val and test the table lacks from train, a whole group at a time."""
    rows, marked = data.rows, data.rows["split"]
    missing = [name for name in ("val", "test") if not (marked == name).any()]
    lot = rows["group"].map({group: _lot(group) for group in rows["group"].unique()})
    block_s = (params.block_s or block_length(rows)) if missing else None
    if block_s:
        lot = lots_by_block(rows, lot, block_s)
    # The two draw from opposite ends, so that one's share never moves the other's clips.
    drawn, split = {"val": lot < params.val_share, "test": lot >= 1 - params.test_share}, marked
    for name in missing:
        split = split.mask((marked == "train") & drawn[name], name)
    data = data.assign(split=split)
    return with_gaps(data, block_s) if block_s else data


def split_rows(clips: pd.DataFrame, split: str, readable: NDArray[np.bool_]) -> NDArray[np.intp]:
    return np.flatnonzero((clips["split"] == split).to_numpy() & readable)


def concepts_known(clips: pd.DataFrame) -> NDArray[np.bool_]:
    """Mark the clips that people explained, and those of a label that they never explain.

    Such a label is taken to mean that nothing happened, as "normal" does.
    """
    explained = clips["label"][clips["explained"] & (clips["split"] == "train")]
    return (
        clips["explained"] | (clips["label"].notna() & ~clips["label"].isin(explained))
    ).to_numpy()


def label_names(clips: pd.DataFrame) -> list[str]:
    """List the labels that a model learns, in the order of its outputs."""
    return sorted(set(clips["label"][clips["split"] == "train"]))


def label_numbers(labels: pd.Series, names: list[str]) -> NDArray[np.intp]:
    return labels.map(names.index).to_numpy(np.intp)


def _lot(group: str) -> float:
    return int(value_hash(group)[:8], 16) / 16**8


def _agreed(values: pd.Series, *, by: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Fill blanks from the rows that share `by`, and mark those among which values differ."""
    given = values.where(values != "").groupby(by)
    return given.transform("first"), given.transform("nunique") > 1

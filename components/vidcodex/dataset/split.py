"""Give each clip a split that depends on its name alone, so that adding data moves no clip."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vidcodex.dataset.annotations import SPLITS, Annotations
from vidcodex.dataset.blocks import block_length, divisible, lots_by_block, with_gaps
from vidcodex.dataset.spelling import fold, one_spelling
from vidcodex.files import value_hash
from vidcodex.params import DataParams

SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}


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

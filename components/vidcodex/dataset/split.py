"""Give each clip a split that depends on its name alone, so that adding data moves no clip."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vidcodex.dataset.annotations import Annotations
from vidcodex.errors import InputError
from vidcodex.files import value_hash

SPLITS = ("train", "val", "test")


def marked_splits(data: Annotations) -> Annotations:
    """Spread the table's own marks over each video and group. What has none is train."""
    rows = data.rows
    group = _agreed(rows, "group", by=rows["video"])
    unit = group.where(group != "", rows["video"])
    return data.assign(group=unit, split=_agreed(rows, "split", by=unit).replace("", "train"))


def carve_splits(data: Annotations, *, val_share: float, test_share: float) -> Annotations:
    """Carve whichever of val and test the table lacks from train, a whole group at a time."""
    marked = data.rows["split"]
    lot = data.rows["group"].map({group: _lot(group) for group in data.rows["group"].unique()})
    split = marked
    # The two draw from opposite ends, so that one's share never moves the other's clips.
    for name, drawn in (("val", lot < val_share), ("test", lot >= 1 - test_share)):
        if not (marked == name).any():
            split = split.mask((marked == "train") & drawn, name)
    return data.assign(split=split)


def require_splits(clips: pd.DataFrame) -> None:
    """Stop unless every split has clips, and every label has some to learn from."""
    for name in SPLITS:
        if not (clips["split"] == name).any():
            raise InputError(
                f"None of the {len(clips)} clips, in {clips['group'].nunique()} videos or groups, "
                f"falls in the {name} split.\nAdd more, or mark some '{name}' in a 'split' column."
            )
    if unseen := sorted(set(clips["label"].dropna()) - set(label_names(clips))):
        raise InputError(
            f"No clip labelled '{unseen[0]}' falls in the train split.\n"
            "Add some, mark the splits in a 'split' column, or list it in data.ignore_labels."
        )


def split_rows(clips: pd.DataFrame, split: str, readable: NDArray[np.bool_]) -> NDArray[np.intp]:
    return np.flatnonzero((clips["split"] == split).to_numpy() & readable)


def label_names(clips: pd.DataFrame) -> list[str]:
    """List the labels that a model learns, in the order of its outputs."""
    return sorted(set(clips["label"][clips["split"] == "train"]))


def label_numbers(labels: pd.Series, names: list[str]) -> NDArray[np.intp]:
    return labels.map(names.index).to_numpy(np.intp)


def _lot(group: str) -> float:
    return int(value_hash(group)[:8], 16) / 16**8


def _agreed(rows: pd.DataFrame, column: str, *, by: pd.Series) -> pd.Series:
    """Fill a column's blanks from the rows that share `by`, and refuse rows that disagree."""
    given = rows[column].where(rows[column] != "")
    agreed = given.groupby(by).transform("first")
    if (differs := given.notna() & (given != agreed)).any():
        at = differs.idxmax()
        raise InputError(
            f"Row {rows['row'][at]} gives '{by[at]}' the {column} '{given[at]}', and an earlier "
            f"row gives it '{agreed[at]}'.\nA video has one group, and a group has one split, so "
            "that no footage is both learned from and tested on."
        )
    return agreed.fillna("").astype(str)

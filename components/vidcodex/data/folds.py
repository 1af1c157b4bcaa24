"""Validation: a split of its own where clips abound, and otherwise grouped cross-validation.

Each clip has a `fold`, in which it is held out. A validation split is just one fold, which holds
no training clip. So what validates need not know which of the two it has.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vidcodex.data.blocks import in_gaps
from vidcodex.data.split import label_names
from vidcodex.data.stratify import halve

# What a split must hold before one is carved. 400 clips measure an accuracy to about 5 points.
MIN_CARVED, MIN_CARVED_A_LABEL = 400, 10
MIN_MARKED = 30  # Fewer clips that are marked val stay held out, but cannot judge alone.
FOLDS = 4
FOLDS_TO_COMPARE = 2  # The four in pairs, for choices that each cost a round of training.
NO_FOLD = -1  # It is never held out.
BETWEEN_FOLDS = -2  # It overlaps another fold in time, so only the final model learns from it.


def can_spare_validation(clips: pd.DataFrame, share: float) -> bool:
    return share * len(clips) >= max(MIN_CARVED, MIN_CARVED_A_LABEL * clips["label"].nunique())


def assign_folds(clips: pd.DataFrame) -> pd.Series:
    """Give each clip's fold. Folds 0 and 1 together are balanced against 2 and 3, too."""
    folds, is_val = pd.Series(NO_FOLD, clips.index), clips["split"] == "val"
    if is_val.sum() >= MIN_MARKED:
        return folds.mask(is_val, 0)
    dealt = clips[clips["split"] != "test"]
    for number, half in dealt.groupby(halve(dealt).astype(int)):
        folds[half.index] = 2 * number + halve(half)
    return folds.mask(in_gaps(clips, folds.where(folds >= 0)) & ~is_val, BETWEEN_FOLDS)


def is_cross_validated(clips: pd.DataFrame) -> bool:
    return bool((clips["fold"][clips["split"] == "train"] != NO_FOLD).any())


def fold_views(
    clips: pd.DataFrame, readable: NDArray[np.bool_] | bool = True, *, count: int = FOLDS
) -> list[pd.DataFrame]:
    """Give the clips as each fold splits them, with `lent` to mark those that trained before.

    Args:
        clips: With the columns label, explained, split, unit and fold.
        readable: False for the clips that cannot be used.
        count: FOLDS or FOLDS_TO_COMPARE.
    """
    folds = clips["fold"].mask(clips["fold"] >= 0, clips["fold"] * count // FOLDS)
    trains, views = (clips["split"] == "train") & readable, []
    for number in np.unique(folds[folds >= 0]):
        learns = trains & ~folds.isin([number, BETWEEN_FOLDS])
        # A label that one unit holds alone can be learned, but not judged.
        missing = set(label_names(clips)) - set(clips["label"][learns])
        learns |= trains & clips["unit"].isin(clips["unit"][trains & clips["label"].isin(missing)])
        held = (folds == number) & ~learns & readable
        if held.any() and clips["explained"][learns].any() == clips["explained"][trains].any():
            split = np.select(
                [learns, held, clips["split"] == "test"], ["train", "val", "test"], ""
            )
            views.append(clips.assign(split=split, lent=trains & ~learns))
    return views

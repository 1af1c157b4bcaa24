"""The splits that a table marks, and what the clips of each split hold."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vidcodex.data.annotations import SPLITS, Annotations
from vidcodex.data.blocks import block_length
from vidcodex.data.spelling import SPLIT_NAMES, fold, one_spelling

ENOUGH_EXPLAINED = 200  # Training clips, however many others there are.


def marked_splits(data: Annotations, block_s: float | None) -> Annotations:
    """Read the table's own marks. Where they disagree, the rows go.

    A row gains `marked`, its clip's own mark, and `group_mark`, that of any clip that it must stay
    with. Both may be empty. Its `split` is the latter, or else train.
    """
    data = with_split_names(data, "split", may_be_empty=True)
    group, torn = _agreed(one_spelling(data.rows["group"]), by=[data.rows["video"]])
    data = data.assign(group=group.mask(group == "", data.rows["video"]))
    data = data.without(torn, "the rows of {video} give it different groups")

    data = replace(data, block_s=block_s or block_length(data.rows))
    rows, clip = data.rows, data.clip_numbers()
    unit = [rows["group"]]
    if data.block_s:  # The user's own groups stay whole.
        unit.append(clip.where(rows["group"] == rows["video"], -1))
    (marked, _), (shared, torn) = (_agreed(rows["split"], by=by) for by in ([clip], unit))
    data = data.assign(marked=marked, group_mark=shared, split=shared.replace("", "train"))
    return data.without(torn, "the rows of {group} give it different splits, but it must have one")


def with_split_names(data: Annotations, column: str, *, may_be_empty: bool) -> Annotations:
    """Spell a column's splits one way, and leave out the rows that name none."""
    typed = data.rows[column]
    data = data.assign(**{column: typed.map({t: SPLIT_NAMES.get(fold(t), t) for t in set(typed)})})
    unknown = ~data.rows[column].isin(["", *SPLITS] if may_be_empty else SPLITS)
    return data.without(unknown, f"its {column} is '{{{column}}}', not train, val or test")


def _agreed(values: pd.Series, *, by: list[pd.Series]) -> tuple[pd.Series, pd.Series]:
    """Fill blanks from the rows that share `by`, and mark those among which values differ."""
    given = values.where(values != "").groupby(by)
    return given.transform("first").fillna(""), given.transform("nunique") > 1


def split_rows(clips: pd.DataFrame, split: str, readable: NDArray[np.bool_]) -> NDArray[np.intp]:
    return np.flatnonzero((clips["split"] == split).to_numpy() & readable)


def unexplained_labels(clips: pd.DataFrame) -> list[str]:
    """List the labels that people never explain. They mean that nothing happened, like "normal"."""
    explained = clips["label"][clips["explained"] & (clips["split"] == "train")]
    return sorted(set(label_names(clips)) - set(explained)) if len(explained) else []


def concepts_known(clips: pd.DataFrame) -> NDArray[np.bool_]:
    return (clips["explained"] | clips["label"].isin(unexplained_labels(clips))).to_numpy()


def can_judge_reasons(clips: pd.DataFrame, *, described: Collection[str]) -> NDArray[np.bool_]:
    """Mark the explained clips, and some of any label that is neither explained nor `described`.

    A claim about the latter is wrong. Were they all to count where few others are explained, such
    claims would outweigh the rest. So the same share of each split counts.
    """
    is_silent = clips["label"].isin(set(unexplained_labels(clips)).difference(described))
    share = (
        clips["explained"].astype(float).mask(is_silent).groupby(clips["split"]).transform("mean")
    )
    place = is_silent.groupby(clips["split"]).cumsum()
    is_due = np.floor(place * share.fillna(1)) > np.floor((place - 1) * share.fillna(1))
    return (clips["explained"] | is_silent & is_due).to_numpy()


def has_few_explanations(clips: pd.DataFrame) -> bool:
    """Tell whether explaining has only begun, so that it is no fault if no concept is found."""
    silent = unexplained_labels(clips)
    on_purpose = clips["label"].isin(silent if len(silent) == 1 else [])
    explained = clips["explained"][(clips["split"] == "train") & ~on_purpose]
    return bool(explained.sum() < min(ENOUGH_EXPLAINED, len(explained) / 2))


def label_names(clips: pd.DataFrame) -> list[str]:
    """List the labels that a model learns, in the order of its outputs."""
    return sorted(set(clips["label"][clips["split"] == "train"]))


def label_numbers(labels: pd.Series, names: list[str]) -> NDArray[np.intp]:
    return labels.map(names.index).to_numpy(np.intp)

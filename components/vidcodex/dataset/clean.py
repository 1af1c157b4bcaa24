"""CoDEX step 1: tidy the table's values, and leave out the rows that cannot be used."""

import unicodedata
from collections import Counter
from pathlib import Path

import pandas as pd

from vidcodex.dataset.annotations import SPLITS, Annotations
from vidcodex.dataset.names import with_video_paths
from vidcodex.dataset.sources import Source
from vidcodex.dataset.split import marked_splits
from vidcodex.dataset.table import read_table
from vidcodex.dataset.times import with_times
from vidcodex.errors import InputError
from vidcodex.params import DataParams

SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}
MIN_CLIPS_PER_LABEL = 3
MAX_EXPLANATION_LENGTH = 5_000
MAX_LABELS = 500
PLACEHOLDERS = frozenset(
    "none null nil nan na n/a #n/a #ref! #value! #name "
    "undefined unknown unsure tbd todo skip".split()
)


def read_annotations(
    table: Source, params: DataParams, *, videos: Path | None = None
) -> Annotations:
    """Read and clean a table. No video is opened, but names are looked up in `videos`."""
    data = with_video_paths(read_table(table, params.columns), videos)
    # Before any more rows go, since the one that marks a group as test may be among them.
    data = _read_splits(data)
    data = data.without(data.rows["label"] == "", "it has no label")
    too_long = data.rows["explanation"].str.len() > MAX_EXPLANATION_LENGTH
    data = data.without(too_long, f"its explanation is over {MAX_EXPLANATION_LENGTH} characters")
    texts = data.rows["explanation"]
    data = data.assign(explanation=texts.mask(texts.map(is_placeholder).astype(bool), ""))
    data = data.assign(label=_one_spelling(data.rows))
    ignored = set(map(_fold, params.ignore_labels))
    unwanted = data.rows["label"].isin(
        [n for n in data.rows["label"].unique() if _fold(n) in ignored]
    )
    data = data.without(unwanted, "the label '{label}' is in data.ignore_labels", intended=True)
    data = without_rare_labels(_keep_majority_labels(with_times(data)))
    if (labels := data.rows["label"].nunique()) > MAX_LABELS:
        raise InputError(
            f"The table has {labels} labels, and the limit is {MAX_LABELS}. "
            f"Is '{params.columns.label}' the right column?"
        )
    return data


def is_placeholder(text: str) -> bool:
    """Tell whether this is what people and programs put where they have no answer."""
    return text.casefold().strip("?-–—._ ") in PLACEHOLDERS or not text.strip("?-–—._ ")


def without_rare_labels(data: Annotations) -> Annotations:
    clips = data.clip_numbers().groupby(data.rows["label"]).transform("nunique")
    reason = f"the label '{{label}}' has fewer than {MIN_CLIPS_PER_LABEL} clips"
    return data.without(clips < MIN_CLIPS_PER_LABEL, reason)


def _fold(label: str) -> str:
    """Take out what does not make another word: case, spacing and a closing full stop."""
    folded = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    return folded.removesuffix(".") or folded


def _one_spelling(rows: pd.DataFrame) -> pd.Series:
    """Give labels that differ only in case or spacing their commonest spelling."""
    counts = Counter(rows["label"])
    spelling = {_fold(label): label for label in sorted(counts, key=lambda s: (counts[s], s))}
    return rows["label"].map({label: spelling[_fold(label)] for label in counts})


def _read_splits(data: Annotations) -> Annotations:
    typed = data.rows["split"]
    data = data.assign(split=typed.map({t: SPLIT_NAMES.get(_fold(t), t) for t in typed.unique()}))
    data = marked_splits(data)
    return data.without(
        ~data.rows["split"].isin(SPLITS), "its split is '{split}', not train, val or test"
    )


def _keep_majority_labels(data: Annotations) -> Annotations:
    clip, label = data.clip_numbers(), data.rows["label"]
    votes = label.groupby([clip, label]).transform("size")
    leads = votes == votes.groupby(clip).transform("max")
    tied = label.where(leads).groupby(clip).transform("nunique") > 1
    data = data.without(tied, "the rows of {video} tie on its label")
    return data.without(~leads[~tied], "most rows of {video} give another label than '{label}'")

"""Warn of labels that look like mistakes, or have too few clips: once for each kind of fault."""

import difflib
import re
from collections import defaultdict

from vidcodex.data.annotations import ONE_LABEL, Annotations, some
from vidcodex.data.spelling import is_placeholder

MAX_LABEL_LENGTH = 60
MISSPELLING_SHARE, MISSPELLING_LIKENESS = 0.25, 0.8
FEW_TRAINING_CLIPS = 5
WANTED_CLIPS = 20


def with_label_warnings(data: Annotations) -> Annotations:
    clips = data.clips()
    counts = clips["label"].value_counts().sort_index().to_dict()
    doubts = defaultdict[str, dict[str, str]](dict)
    for label in counts:
        if doubt := _doubt(label, counts):
            doubts[doubt[0]][label] = f"the label '{label}' looks like {' '.join(doubt).strip()}"
    for kind, found in doubts.items():
        data = data.noting(
            f"{some(list(found.values()))}. {ONE_LABEL + ' ' if kind == 'several labels' else ''}"
            f"{'Each' if len(found) > 1 else 'It'} is kept as a label of its own, unless you "
            "correct it or list it in data.ignore_labels.",
            at=data.rows["label"].isin(found),
        )

    by_split = clips.value_counts(["label", "split"])
    sizes = {label: [by_split.get((label, s), 0) for s in ("train", "test")] for label in counts}
    small = [label for label, (n, test) in sizes.items() if n < FEW_TRAINING_CLIPS or not test]
    if len(small) == 1:
        training, test = sizes[small[0]]
        fault = (
            f"the label '{small[0]}' has {training} clips to learn from and {test} to test on. It"
        )
    else:
        fault = (
            f"{len(small)} labels have under {FEW_TRAINING_CLIPS} clips to learn from, or none to "
            f"test on: {some(list(map(repr, small)))}. Each"
        )
    return data.noting(
        f"{fault} is kept, but needs about {WANTED_CLIPS} clips in all to be learned and measured.",
        at=data.rows["label"].isin(small),
    )


def _doubt(label: str, counts: dict[str, int]) -> tuple[str, str] | None:
    """Give what a label looks like, and the end of that sentence."""
    if is_placeholder(label):
        return "a missing answer", ""
    if len(label) > MAX_LABEL_LENGTH:
        return "a sentence", ""
    if (parts := re.split(r"\s*[,;|]\s*", label))[1:] and any(part in counts for part in parts):
        return "several labels", ""
    commoner = [
        other
        for other, count in counts.items()
        if counts[label] <= MISSPELLING_SHARE * count and _digits(other) == _digits(label)
    ]
    like = difflib.get_close_matches(label, commoner, n=1, cutoff=MISSPELLING_LIKENESS)
    return ("a misspelling", f"of '{like[0]}'") if like else None


def _digits(label: str) -> list[str]:
    return re.findall(r"\d+", label)

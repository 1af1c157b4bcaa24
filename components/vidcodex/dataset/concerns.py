"""What looks wrong in a table, though a run can go on with it."""

import difflib
import re

from vidcodex.dataset.annotations import Annotations
from vidcodex.dataset.spelling import is_placeholder
from vidcodex.dataset.split import unexplained_labels

MAX_LABEL_LENGTH = 60
MISSPELLING_SHARE, MISSPELLING_LIKENESS = 0.25, 0.8
FEW_TRAINING_CLIPS = 5
WANTED_CLIPS = 20


def with_concerns(data: Annotations) -> Annotations:
    data = data.noting(
        "no explanation. A clip that has none still teaches the labels, but no concept.",
        at=data.rows["explanation"] == "",
    )
    clips = data.clips()
    counts = clips["label"].value_counts()
    by_split = clips.value_counts(["label", "split"])
    if clips["explained"].any() and (silent := unexplained_labels(clips)):
        remedy = "So they cannot be told apart" if silent[1:] else "If its clips do show something"
        data = data.noting(
            f"No training clip labelled {' or '.join(map(repr, silent))} has an explanation. "
            f"Such a label is taken to mean that no concept is there. {remedy}: explain them."
        )
    for label in sorted(counts.index):
        training, test = (by_split.get((label, split), 0) for split in ("train", "test"))
        if doubt := _doubt(label, counts.to_dict()):
            data = data.noting(
                f"the label '{label}' {doubt}. It is kept as a label of its own, unless you "
                "correct it or list it in data.ignore_labels.",
                at=data.rows["label"] == label,
            )
        if training < FEW_TRAINING_CLIPS or not test:
            data = data.noting(
                f"the label '{label}' has {training} clips to learn from and {test} to test on. It "
                f"is kept, but needs about {WANTED_CLIPS} clips in all to be learned and measured.",
                at=data.rows["label"] == label,
            )
    return data


def _doubt(label: str, counts: dict[str, int]) -> str | None:
    if is_placeholder(label):
        return "looks like a missing answer"
    if len(label) > MAX_LABEL_LENGTH:
        return "looks like a sentence"
    commoner = [
        other
        for other, count in counts.items()
        if counts[label] <= MISSPELLING_SHARE * count and _digits(other) == _digits(label)
    ]
    like = difflib.get_close_matches(label, commoner, n=1, cutoff=MISSPELLING_LIKENESS)
    return f"looks like a misspelling of '{like[0]}'" if like else None


def _digits(label: str) -> list[str]:
    return re.findall(r"\d+", label)

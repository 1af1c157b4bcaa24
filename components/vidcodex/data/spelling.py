"""Treat what people type differently, but mean alike, as one."""

import re
import unicodedata
from collections import Counter
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

PLACEHOLDERS = frozenset(
    "none null nil nan na n/a #n/a #ref! #value! #name "
    "undefined unknown unsure tbd todo skip".split()
)
SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}
AROUND_A_SPLIT = re.compile(r"[\W_]|set|data|split|videos?|clips?|list")


def fold(text: str) -> str:
    """Take out what does not make another word: case, spacing and a closing full stop."""
    folded = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return folded.removesuffix(".") or folded


def one_spelling(values: pd.Series) -> pd.Series:
    """Give values that fold alike their commonest spelling."""
    counts = Counter(values)
    spelling = {fold(value): value for value in sorted(counts, key=lambda s: (counts[s], s))}
    return values.map({value: spelling[fold(value)] for value in counts})


def split_of_folder(name: str) -> str:
    """Give the split that a name such as Training or test_videos stands for, or else nothing."""
    return SPLIT_NAMES.get(AROUND_A_SPLIT.sub("", name.casefold()), "")


def split_in(name: str) -> str:
    """Give the one split that a name such as k400_val_list.txt mentions, or else nothing."""
    found = set(map(split_of_folder, re.findall("[a-z]+", name.casefold()))) - {""}
    return found.pop() if len(found) == 1 else ""


def is_placeholder(text: str) -> bool:
    """Tell whether this is what people and programs put where they have no answer."""
    core = text.casefold().strip("?-–—._ ")
    return not core or core in PLACEHOLDERS

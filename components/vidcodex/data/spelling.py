"""Treat what people type differently, but mean alike, as one."""

import unicodedata
from collections import Counter

import pandas as pd

PLACEHOLDERS = frozenset(
    "none null nil nan na n/a #n/a #ref! #value! #name "
    "undefined unknown unsure tbd todo skip".split()
)


def fold(text: str) -> str:
    """Take out what does not make another word: case, spacing and a closing full stop."""
    folded = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return folded.removesuffix(".") or folded


def one_spelling(values: pd.Series) -> pd.Series:
    """Give values that fold alike their commonest spelling."""
    counts = Counter(values)
    spelling = {fold(value): value for value in sorted(counts, key=lambda s: (counts[s], s))}
    return values.map({value: spelling[fold(value)] for value in counts})


def is_placeholder(text: str) -> bool:
    """Tell whether this is what people and programs put where they have no answer."""
    core = text.casefold().strip("?-–—._ ")
    return not core or core in PLACEHOLDERS

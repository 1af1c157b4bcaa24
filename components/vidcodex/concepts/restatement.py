"""Spot phrases such as "it was a strike", which predict the label and explain nothing."""

import re
from collections.abc import Iterable

# Words that only deliver a verdict.
EMPTY_WORDS = frozenset(
    "it this that which there he she they s is was are were be been being has had a an "
    "the in as not make makes made making result results resulted resulting counts "
    "counted considered clip video shows".split()
)


def restate_labels(phrases: list[str], labels: Iterable[str]) -> list[bool]:
    """Tell which phrases hold nothing but a verdict and the words of labels.

    "The cap is cracked" says what was seen even under the label `cracked`, and so does "the ball
    was out" under the labels `ball` and `out`, since it has a subject of its own.
    """
    label_words = [set(_words(label)) for label in labels]
    any_label = set().union(*label_words)

    def restates(phrase: str) -> bool:
        words = _words(phrase)
        content = set(words) - EMPTY_WORDS
        if phrase.startswith(("the ", "a ", "an ")):
            return any(content <= label for label in label_words)
        return content <= any_label

    return [restates(phrase) for phrase in phrases]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())

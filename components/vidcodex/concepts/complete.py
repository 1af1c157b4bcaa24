"""CoDEX step 3: find known phrases in explanations whose parse did not yield them."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from vidcodex.concepts.negation import cues
from vidcodex.concepts.words import is_word, join_words, word

if TYPE_CHECKING:
    from spacy.tokens import Doc


@dataclass(frozen=True, slots=True)
class Wording:
    """What completion needs of a parse, which is too large to keep.

    A match that holds word i must reach from `first[i]` to `last[i]`, to take in whatever negates
    or doubts it. Punctuation is an empty word, and no match crosses it.
    """

    words: list[str]
    first: list[int]
    last: list[int]

    @classmethod
    def of(cls, doc: "Doc", *, guarded: bool = True) -> "Wording":
        """Without `guarded`, matching is the paper's plain look-up."""
        spans = [[index, *found] if guarded else [index] for index, found in enumerate(cues(doc))]
        words = [sys.intern(word(token)) if is_word(token) else "" for token in doc]
        return cls(words, [min(span) for span in spans], [max(span) for span in spans])


class PhraseFinder:
    """Matches whole words, in time that does not depend on the number of phrases."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._phrases = set(phrases)
        self._beginnings = {
            phrase[:end]
            for phrase in self._phrases
            for end, letter in enumerate(phrase + " ")
            if letter in " '"
        }

    def find(self, wording: Wording) -> set[str]:
        found = set()
        for start in range(len(wording.words)):
            must_reach = start
            for end in range(start, len(wording.words)):
                text = join_words(wording.words[start : end + 1])
                if text not in self._beginnings or wording.first[end] < start:
                    break
                must_reach = max(must_reach, wording.last[end])
                if text in self._phrases and end >= must_reach:
                    found.add(text)
        return found

"""CoDEX step 3: which phrases each explanation holds, even where its parse did not yield them."""

import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import compress
from typing import TYPE_CHECKING

from vidcodex.concepts.extract import Statement
from vidcodex.concepts.words import cues, is_word, join_words, word

if TYPE_CHECKING:
    from spacy.tokens import Doc

    from vidcodex.concepts.parse import Parse

# "The batter swung" and "the ball went" have the same shape, but people say only the first on its
# own. A phrase that may be incomplete counts inside longer ones only if it stands alone this often.
MIN_STANDALONE_SHARE = 0.15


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
    def of(cls, doc: Doc, *, guarded: bool = True) -> Wording:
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


@dataclass(frozen=True)
class Mentions:
    by_explanation: list[set[str]]
    statements: dict[str, Statement]
    said: Counter[str]  # How many training explanations state each phrase in just those words.
    positions: dict[str, float] = field(default_factory=dict)  # Its mean place in them.


def find_mentions(parses: list[Parse], uses: list[int], validates: list[bool]) -> Mentions:
    """`uses` counts the training rows with each explanation. The others teach nothing.

    `validates` marks those of validation clips, whose phrases no test clip's parse may decide.
    """
    statements: dict[str, Statement] = {}

    def add(parses: Iterable[Parse]) -> None:
        for statement in (statement for parse in parses for statement in parse.statements):
            statements.setdefault(statement.text, statement)

    add(compress(parses, uses))
    for statement in (s for parse in compress(parses, uses) for s in parse.statements):
        # Several typed wordings share a plain one, which takes after the best of them.
        if _merit(statement) > _merit(statements[statement.text]):
            statements[statement.text] = statement
    finder = PhraseFinder(statements)
    add(compress(parses, validates))
    add(parses)

    found = [finder.find(p.wording) | {s.text for s in p.statements} for p in parses]
    wholes = [{s.text for s in parse.statements if s.whole} for parse in parses]
    seen, alone, said = Counter[str](), Counter[str](), Counter[str]()
    for parse, phrases, whole, count in zip(parses, found, wholes, uses, strict=True):
        seen.update(dict.fromkeys(phrases, count))
        alone.update(dict.fromkeys(whole, count))
        said.update({statement.text: count for statement in parse.statements})

    places = dict.fromkeys(statements, 0.5)  # As if said once more, in the middle.
    for parse, count in zip(parses, uses, strict=True):
        for text, position in {s.text: s.position for s in parse.statements}.items():
            places[text] += count * position

    def stands(phrase: str) -> bool:
        return statements[phrase].sound or alone[phrase] > MIN_STANDALONE_SHARE * seen[phrase]

    held = [w | set(filter(stands, phrases)) for phrases, w in zip(found, wholes, strict=True)]
    for phrases in held:
        phrases.update([statements[text].same_as or text for text in phrases])
    return Mentions(held, statements, said, {t: p / (said[t] + 1) for t, p in places.items()})


def _merit(statement: Statement) -> tuple[bool, bool, float]:
    return not statement.same_as, not statement.is_general, statement.clarity

"""Decide which phrases each explanation holds: what it states, and what completion finds in it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress

from vidcodex.concepts.complete import PhraseFinder
from vidcodex.concepts.extract import Statement
from vidcodex.concepts.parse import Parse

# "The batter swung" and "the ball went" have the same shape, but people say only the first on its
# own. A phrase that may be incomplete counts inside longer ones only if it stands alone this often.
MIN_STANDALONE_SHARE = 0.15


@dataclass(frozen=True)
class Mentions:
    by_explanation: list[set[str]]
    statements: dict[str, Statement]
    said: Counter[str]  # How many training explanations state each phrase in just those words.


def find_mentions(parses: list[Parse], uses: list[int], validates: list[bool]) -> Mentions:
    """`uses` counts the training rows with each explanation. The others teach nothing.

    `validates` marks those of validation clips, whose phrases no test clip's parse may decide.
    """
    statements: dict[str, Statement] = {}

    def add(parses: Iterable[Parse]) -> None:
        for statement in (statement for parse in parses for statement in parse.statements):
            statements.setdefault(statement.text, statement)

    add(compress(parses, uses))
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

    def stands(phrase: str) -> bool:
        return statements[phrase].sound or alone[phrase] > MIN_STANDALONE_SHARE * seen[phrase]

    held = [w | set(filter(stands, phrases)) for phrases, w in zip(found, wholes, strict=True)]
    return Mentions(held, statements, said)

"""Add to each explanation's statements their plain and general wordings, as the corpus calls for.

What people typed stays among the phrases, so that it can be looked up and curated, but it goes
wherever its plain wording goes.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache

from vidcodex.concepts.anchors import PronounReader
from vidcodex.concepts.extract import Statement
from vidcodex.concepts.parse import Parse
from vidcodex.concepts.people import PEOPLE, Trait, render, traits_that_matter, with_right_articles
from vidcodex.concepts.sentences import Sentence
from vidcodex.concepts.words import content_stems

# A general wording is worth having only if it stands for no one word more often than this.
MAX_SHARE_OF_ONE = 0.75
GENERAL_CLARITY = 0.3  # What people said makes a better name, if it is as true.
MIN_ASSERTIONS, MIN_SHARE_IN_ONE_LABEL = 3, 0.9
MIN_CLOTHING_SHARE = 0.2  # Of a label's explanations. If so many are about clothing, it matters.


def reword(parses: list[Parse], labels: Sequence[Iterable[str]]) -> list[Parse]:
    """`labels` has, for each explanation, the label of each training clip that it explains."""
    rows = [(p.statements, label) for p, own in zip(parses, labels, strict=True) for label in own]
    kept = traits_that_matter((text, label) for own, label in rows for text in _cores(own))
    said = Counter(s.text for statements, _ in rows for s in statements)
    all_clothing = "clothing" in kept or _is_about_clothing(rows)
    telling = _telling_clothing(rows)
    reworder = _Reworder(kept, PronounReader(said), lambda s: all_clothing or _gist(s) in telling)

    # By each general wording: its uses, and how many of them give up each particular word.
    uses, given_up = Counter[frozenset[str]](), defaultdict[frozenset[str], Counter[str]](Counter)
    for statement in (s for statements, _ in rows for s in statements):
        for gist in map(_gist, reworder.general(statement)):
            uses[gist] += 1
            lost = content_stems(reworder.plain(statement).text) - gist
            given_up[gist].update(lost - content_stems(statement.verb))
    useful = {
        gist
        for gist, count in uses.items()
        if max(given_up[gist].values(), default=0) <= MAX_SHARE_OF_ONE * count and count > 1
    }

    def reworded(statement: Statement) -> list[Statement]:
        plain = reworder.plain(statement)
        general = [g for g in reworder.general(statement) if _gist(g) in useful]
        if plain.text == statement.text:
            return [plain, *general]
        return [plain, *general, replace(statement, same_as=plain.text, sentence=None, general=())]

    return [replace(p, statements=[r for s in p.statements for r in reworded(s)]) for p in parses]


def _cores(statements: list[Statement]) -> list[str]:
    """Give each full clause once, as its shortest marked statement."""
    sentences = [s.sentence for s in statements if s.sentence and not s.is_clothing]
    longest_first = sorted(sentences, key=lambda sentence: -len(sentence.extension))
    return list({s[:2]: " ".join(s[:3]).strip() for s in longest_first if s.subject}.values())


def _gist(statement: Statement) -> frozenset[str]:
    """Give what stays the same in another tense."""
    return frozenset(content_stems(statement.text))


def _is_about_clothing(rows: list[tuple[list[Statement], str]]) -> bool:
    """Tell whether people assert it, as in "he wears no helmet", or only describe someone."""
    asserted = Counter(
        label
        for statements, label in rows
        if any(s.is_clothing and s.is_finite for s in statements)
        or (statements and all(s.is_clothing for s in statements))
    )
    totals = Counter(label for _, label in rows)
    return any(count >= max(MIN_CLOTHING_SHARE * totals[n], 2) for n, count in asserted.items())


def _telling_clothing(rows: list[tuple[list[Statement], str]]) -> set[frozenset[str]]:
    """Give the gist of each assertion about clothing that recurs, nearly always in one label."""
    labels = defaultdict[frozenset[str], Counter[str]](Counter)
    for statements, label in rows:
        for gist in {_gist(s) for s in statements if s.is_clothing and s.is_finite}:
            labels[gist][label] += 1
    return {
        gist
        for gist, counts in labels.items()
        if max(counts.values()) >= max(MIN_ASSERTIONS, MIN_SHARE_IN_ONE_LABEL * counts.total())
    }


class _Reworder:
    def __init__(
        self, kept: Collection[Trait], reader: PronounReader, matters: Callable[[Statement], bool]
    ) -> None:
        """`matters` tells whether a statement about clothing bears on the label."""
        self._kept, self._reader, self._matters = kept, reader, matters
        self.plain, self.general = cache(self._plain), cache(self._general)

    def _plain(self, statement: Statement) -> Statement:
        assert statement.sentence
        plain = self._rendered(statement, statement.sentence)
        if self._is_read_as_a_role(statement.text):
            return replace(statement, name=plain.name, is_clothing=plain.is_clothing, general=())
        return plain

    def _general(self, statement: Statement) -> list[Statement]:
        if self.plain(statement).is_clothing or self._is_read_as_a_role(statement.text):
            return []
        found = (self._rendered(statement, sentence) for sentence in statement.general)
        return [
            replace(general, is_general=True, clarity=GENERAL_CLARITY * general.clarity)
            for general in found
            if _gist(general) != _gist(self.plain(statement))  # "A ball" is no vaguer than "the".
        ]

    def _is_read_as_a_role(self, text: str) -> bool:
        """Where "he" is the batter, the encoder should hear of the batter, and not of someone."""
        subject = text.split()[0]
        read = self._reader.read(text).split()
        return subject in ("he", "she") and read[0] != subject and read[1] not in PEOPLE

    def _rendered(self, statement: Statement, sentence: Sentence) -> Statement:
        subject, predicate, extension = (render(part, self._kept) for part in sentence[:3])
        text = " ".join(filter(None, (subject, predicate, extension))) or statement.text
        states_something = sentence.lead is not None and bool(
            content_stems(text) - content_stems("people")
        )
        return replace(
            statement,
            text=text,
            predicate=f"{predicate} {extension}".strip() or text,
            focus=extension or predicate or text,
            name=with_right_articles(f"{sentence.lead} {text}".strip()) if states_something else "",
            is_clothing=statement.is_clothing and not self._matters(statement),
            sentence=None,
            general=(),
        )

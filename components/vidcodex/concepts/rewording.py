"""Reword phrases for the encoder, by what the corpus takes for granted. Users never see this."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace

from vidcodex.concepts.extract import Statement

PRONOUNS = frozenset("it he she they him them".split())
ARTICLES = frozenset("the a an".split())
MIN_VOTES = 3  # Slots that must agree on a pronoun's usual meaning.
GIVEN_SHARE = 0.25

Slot = tuple[str, str]  # The words before and after.


def as_meant(statements: list[Statement], said: Counter[str]) -> list[Statement]:
    """`said` counts the training explanations that state each phrase."""
    read, uses = PronounReader(said).read, Counter[str]()
    for text, count in said.items():
        uses.update(dict.fromkeys(text.split(), count))
    # "With the ball" is no news where a ball is in every other phrase.
    common = GIVEN_SHARE * said.total()
    given = {word for word, count in uses.items() if count > common} | {"it"}
    return [
        replace(
            s,
            text=read(s.text),
            focus=s.predicate if s.focus.rpartition(" ")[2] in given else s.focus,
        )
        for s in statements
    ]


class PronounReader:
    """Reads "it was caught" as "the ball was caught", by how the corpus fills the same slot."""

    def __init__(self, said: Mapping[str, int]) -> None:
        self._fillers: dict[Slot, Counter[str]] = defaultdict(Counter)
        slots = [(w, i) for text in said for w in [text.split()] for i in range(len(w))]
        asked = {_slot(words, at, 1) for words, at in slots if words[at] in PRONOUNS}
        for words, at in slots:
            if words[at] in ARTICLES and (slot := _slot(words, at, 2)) in asked:
                self._fillers[slot][" ".join(words[at : at + 2])] += said[" ".join(words)]

        votes: dict[str, Counter[str]] = defaultdict(Counter)
        for words, at in slots:
            if words[at] in PRONOUNS and (filler := self._filler(_slot(words, at, 1))):
                votes[words[at]][filler] += 1
        # A pronoun has a usual meaning only where most of its slots agree.
        self._usual = {
            pronoun: filler
            for pronoun, counts in votes.items()
            for filler, count in counts.items()
            if count >= MIN_VOTES and 2 * count > counts.total()
        }

    def read(self, text: str) -> str:
        words = text.split()
        for at, word in enumerate(words):
            if word in PRONOUNS:
                words[at] = self._filler(_slot(words, at, 1)) or self._usual.get(word, word)
        return " ".join(words)

    def _filler(self, slot: Slot) -> str | None:
        counts = self._fillers.get(slot)
        return max(sorted(counts), key=counts.__getitem__) if counts else None


def _slot(words: list[str], at: int, length: int) -> Slot:
    return " ".join(words[:at]), " ".join(words[at + length :])

"""Read "it was caught" as "the ball was caught", going by how the corpus fills the same slot."""

from collections import Counter, defaultdict
from collections.abc import Mapping

PRONOUNS = frozenset("it he she they him them".split())
ARTICLES = frozenset("the a an".split())
MIN_VOTES = 3  # Slots that must agree on a pronoun's usual meaning.

Slot = tuple[str, str]  # The words before and after.


class PronounReader:
    def __init__(self, said: Mapping[str, int]) -> None:
        """`said` counts the training explanations that state each phrase."""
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

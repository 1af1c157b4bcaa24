"""Embed phrases, and keep clustering small.

Phrases are reworded for the encoder, by what the corpus takes for granted. Clustering is quadratic,
so only the commonest training phrases, the anchors, take part. Every other follows its nearest.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from vidcodex.concepts.extract import Statement
from vidcodex.concepts.guards import Stance, opposition
from vidcodex.concepts.words import STEM_LETTERS
from vidcodex.utils.progress import track

MAX_ANCHORS = 4000
MAX_FOLLOWERS = 40_000  # Of training phrases. Embedding is the slowest step of discovery.
PHRASES_PER_BLOCK = 4096
# Alone, a sentence's vector is mostly about its subject, which many phrases share.
FOCUS_WEIGHT = 0.35

Encoder = Callable[[list[str]], NDArray[np.float32]]
PRONOUNS = frozenset("it he she they him them".split())
ARTICLES = frozenset("the a an".split())
MIN_VOTES = 3  # Slots that must agree on a pronoun's usual meaning.
GIVEN_SHARE = 0.25

Slot = tuple[str, str]  # The words before and after.


@dataclass(frozen=True)
class Anchors:
    phrases: NDArray[np.intp]  # [anchors], the number of each one's phrase
    vectors: NDArray[np.float32]  # [anchors, dimensions]
    nearest: NDArray[np.intp]  # [phrases], into the anchors
    distance: NDArray[np.float32]  # [phrases], the cosine distance to that anchor


def find_anchors(
    statements: list[Statement],
    stances: list[Stance],
    weights: NDArray[np.float64],
    eligible: NDArray[np.bool_],
    encode: Encoder,
) -> Anchors:
    """Choose anchors by `weights`, which are 0 for held-out phrases, and attach the others."""
    heaviest = np.argsort(-weights * eligible, kind="stable")[:MAX_ANCHORS]
    anchors = np.sort(heaviest[(weights * eligible)[heaviest] > 0])
    vectors = _embed([statements[index] for index in anchors], encode)
    nearest = np.zeros(len(statements), np.intp)
    distance = np.full(len(statements), np.inf, np.float32)
    nearest[anchors], distance[anchors] = np.arange(len(anchors)), 0

    waiting = eligible & (distance > 0)
    if (waiting & (weights > 0)).sum() > MAX_FOLLOWERS:
        overlap = _word_overlap([statement.text for statement in statements], weights > 0, anchors)
        waiting &= overlap >= np.sort(overlap[waiting & (weights > 0)])[-MAX_FOLLOWERS]
    followers = np.flatnonzero(waiting)
    starts = range(0, len(followers), PHRASES_PER_BLOCK)
    blocks = [followers[start : start + PHRASES_PER_BLOCK] for start in starts]
    anchor_stances = [stances[index] for index in anchors]
    for block in track(blocks, "Embedding phrases", total=len(blocks)):
        distances = 1 - _embed([statements[index] for index in block], encode) @ vectors.T
        distances[opposition([stances[index] for index in block], anchor_stances)] = np.inf
        nearest[block], distance[block] = distances.argmin(axis=1), distances.min(axis=1)
    return Anchors(anchors, vectors, nearest, distance)


def _word_overlap(
    texts: list[str], learned: NDArray[np.bool_], anchors: NDArray[np.intp]
) -> NDArray[np.float32]:
    """Give each text's highest TF-IDF similarity to an anchor: a cheap sign that one is near."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    tfidf = TfidfVectorizer(
        analyzer=lambda text: [word[:STEM_LETTERS] for word in text.split()], dtype=np.float32
    )
    rows = tfidf.fit(texts[index] for index in np.flatnonzero(learned)).transform(texts)
    columns = rows[anchors].T.toarray()
    starts = range(0, len(texts), PHRASES_PER_BLOCK)
    return np.concatenate([(rows[s : s + PHRASES_PER_BLOCK] @ columns).max(axis=1) for s in starts])


def _embed(statements: list[Statement], encode: Encoder) -> NDArray[np.float32]:
    texts = sorted({text for s in statements for text in (s.text, s.focus)})
    vector_of = dict(zip(texts, encode(texts), strict=True))
    whole = np.stack([vector_of[statement.text] for statement in statements])
    focus = np.stack([vector_of[statement.focus] for statement in statements])
    vectors = (1 - FOCUS_WEIGHT) * whole + FOCUS_WEIGHT * focus
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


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
            name=read(s.name),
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

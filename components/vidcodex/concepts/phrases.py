"""The slow half of discovery: parse, complete and embed. None of it depends on λ, α or γ."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidcodex.concepts.complete import PhraseFinder, Wording
from vidcodex.concepts.extract import extract_phrases
from vidcodex.concepts.language_models import embed, load_parser
from vidcodex.concepts.opposites import opposed, stances
from vidcodex.concepts.restatement import restate_labels
from vidcodex.errors import InputError
from vidcodex.files import read_json, write_json
from vidcodex.params import PhraseParams
from vidcodex.progress import track

# Clustering is quadratic, so only this many phrases take part. The rest follow their nearest.
MAX_ANCHORS = 4000
COMPARISON_BLOCK = 2048
ARRAYS = ("stances", "anchors", "vectors", "nearest", "distance")


@dataclass(frozen=True)
class Phrases:
    """Every phrase of a corpus. The anchors are the training phrases that get clustered."""

    texts: list[str]
    presence: csr_array  # [clips, phrases]
    stances: NDArray[np.uint32]  # [phrases, 2]
    anchors: NDArray[np.intp]  # [anchors], into `texts`
    vectors: NDArray[np.float32]  # [anchors, dimensions]
    nearest: NDArray[np.intp]  # [phrases], into `anchors`
    distance: NDArray[np.float32]  # [phrases], the cosine distance to that anchor
    restatements: list[str]  # Training phrases that were dropped for restating a label.

    def save(self, folder: Path) -> None:
        write_json(folder / "texts.json", {"texts": self.texts, "restatements": self.restatements})
        arrays = {name: getattr(self, name) for name in ARRAYS}
        presence = {"indices": self.presence.indices, "indptr": self.presence.indptr}
        np.savez(folder / "arrays.npz", **arrays, **presence)

    @classmethod
    def load(cls, folder: Path) -> "Phrases":
        texts = read_json(folder / "texts.json")
        with np.load(folder / "arrays.npz") as saved:
            presence = _presence(saved["indices"], saved["indptr"], len(texts["texts"]))
            return cls(presence=presence, **texts, **{name: saved[name] for name in ARRAYS})


def find_phrases(clips: pd.DataFrame, explanations: pd.DataFrame, params: PhraseParams) -> Phrases:
    """Find the phrases of every clip. Held-out clips have no influence on the training clips'."""
    training = (clips["split"] == "train").to_numpy()
    by_clip = _extract_and_complete(explanations, training, params.parser)
    texts = sorted(set().union(*by_clip))
    restates = restate_labels(texts, clips["label"][training].unique())
    dropped = {text for text, is_verdict in zip(texts, restates, strict=True) if is_verdict}
    learned = set().union(*(by_clip[clip] for clip in np.flatnonzero(training)))
    if not learned - dropped:
        raise InputError(
            "No explanation of a training clip describes anything but its label.\n"
            'Explanations are English statements of what is seen, such as "the cap is cracked".'
        )

    # Training phrases are embedded apart, since a vector's last digits depend on its batch.
    parts = [sorted(learned - dropped), sorted(set(texts) - learned - dropped)]
    texts = parts[0] + parts[1]
    vectors = embed(parts, params.encoder)
    number = {text: index for index, text in enumerate(texts)}
    rows = [sorted(number[text] for text in held - dropped) for held in by_clip]
    indices, indptr = [i for row in rows for i in row], np.cumsum([0, *map(len, rows)])
    presence = _presence(indices, indptr, len(texts))

    sides = stances(texts)
    anchors = _choose_anchors(presence[training], clips["label"][training])
    nearest, distance = _nearest_anchors(vectors, sides, anchors)
    restatements = sorted(dropped & learned)
    return Phrases(
        texts, presence, sides, anchors, vectors[anchors], nearest, distance, restatements
    )


def _extract_and_complete(
    explanations: pd.DataFrame, training: NDArray[np.bool_], parser: str
) -> list[set[str]]:
    texts = sorted(set(explanations["text"]))
    docs = load_parser(parser).pipe(map(_tidy, texts), batch_size=256)
    extracted, wordings = {}, {}
    for text, doc in zip(texts, track(docs, "Parsing explanations", total=len(texts)), strict=True):
        extracted[text], wordings[text] = extract_phrases(doc), Wording.of(doc)

    training_texts = explanations["text"][training[explanations["clip"]]]
    finder = PhraseFinder(phrase for text in training_texts for phrase in extracted[text])
    completed = {text: extracted[text] | finder.find(wordings[text]) for text in texts}
    by_clip: list[set[str]] = [set() for _ in training]
    for clip, text in zip(explanations["clip"], explanations["text"], strict=True):
        by_clip[clip] |= completed[text]
    return by_clip


def _tidy(text: str) -> str:
    """Even out the spacing and shouting that would mislead the parser."""
    text = " ".join(text.split())
    return text.lower() if text.isupper() else text


def _presence(indices: Iterable[int], indptr: NDArray[np.intp], phrases: int) -> csr_array:
    ones = np.ones(indptr[-1], np.float32)
    return csr_array((ones, indices, indptr), shape=(len(indptr) - 1, phrases))


def _choose_anchors(presence: csr_array, labels: pd.Series) -> NDArray[np.intp]:
    """Take the commonest training phrases, weighted so that a rare label keeps its own."""
    weight = presence.T @ (1 / np.sqrt(labels.map(labels.value_counts()).to_numpy(float)))
    commonest = np.argsort(-weight, kind="stable")[:MAX_ANCHORS]
    return np.sort(commonest[weight[commonest] > 0])


def _nearest_anchors(
    vectors: NDArray[np.float32], sides: NDArray[np.uint32], anchors: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    nearest, distance = np.empty(len(vectors), np.intp), np.empty(len(vectors), np.float32)
    for start in range(0, len(vectors), COMPARISON_BLOCK):
        block = slice(start, start + COMPARISON_BLOCK)
        distances = 1 - vectors[block] @ vectors[anchors].T
        distances[opposed(sides[block, None], sides[anchors])] = np.inf
        nearest[block], distance[block] = distances.argmin(axis=1), distances.min(axis=1)
    nearest[anchors], distance[anchors] = np.arange(len(anchors)), 0
    return nearest, distance

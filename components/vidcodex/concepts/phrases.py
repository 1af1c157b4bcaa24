"""The slow half of discovery: parse, complete and embed. None of it depends on λ, α or γ."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array, load_npz, save_npz

from vidcodex.concepts.anchors import Anchors, as_meant, find_anchors
from vidcodex.concepts.complete import Mentions, Wording, find_mentions
from vidcodex.concepts.extract import Statement
from vidcodex.concepts.guards import Contrasts, Stance, restate_labels
from vidcodex.concepts.parse import parse_all
from vidcodex.concepts.rewording import reword
from vidcodex.data.split import label_names
from vidcodex.errors import NoConceptsError
from vidcodex.params import PhraseParams
from vidcodex.utils.files import read_json, write_json


@dataclass(frozen=True)
class Phrases:
    """Every phrase of a corpus, and the distinct explanations that hold them."""

    texts: list[str]
    names: list[str]  # Each as a statement. It is "" for one that cannot name a concept.
    readings: list[str]  # Each as it was meant, with "the ball" for "it".
    stances: list[Stance]
    is_general: NDArray[np.bool_]  # [phrases], true where nobody said it in those words
    is_clothing: NDArray[np.bool_]  # [phrases], true where it tells of clothes that do not matter
    restates: NDArray[np.bool_]  # [phrases], true where it only restates a label
    clarity: NDArray[np.float64]  # [phrases], how well it would serve as a name
    positions: NDArray[np.float64]  # [phrases], from 0 if it is told first to 1 if last
    anchors: Anchors
    explanations: list[str]
    wordings: list[Wording]
    mentions: csr_array  # [explanations, phrases]
    explained_by: csr_array  # [clips, explanations]

    def presence(self) -> csr_array:
        """Give [clips, phrases]."""
        return (self.explained_by @ self.mentions > 0).astype(np.float32)

    def save(self, folder: Path) -> None:
        lists = {
            "texts": self.texts,
            "names": self.names,
            "readings": self.readings,
            "stances": [sorted(stance) for stance in self.stances],
            "explanations": self.explanations,
            "wordings": [(w.words, w.first, w.last) for w in self.wordings],
        }
        write_json(folder / "lists.json", lists, indent=None)
        arrays = "is_general", "is_clothing", "restates", "clarity", "positions"
        np.savez(folder / "phrases.npz", **{name: getattr(self, name) for name in arrays})
        np.savez(folder / "anchors.npz", **vars(self.anchors))
        save_npz(folder / "mentions.npz", self.mentions)
        save_npz(folder / "explained_by.npz", self.explained_by)

    @classmethod
    def load(cls, folder: Path) -> Phrases:
        lists = read_json(folder / "lists.json")
        with np.load(folder / "phrases.npz") as arrays, np.load(folder / "anchors.npz") as anchors:
            return cls(
                texts=lists["texts"],
                names=lists["names"],
                readings=lists["readings"],
                stances=_shared(frozenset(map(tuple, stance)) for stance in lists["stances"]),
                anchors=Anchors(**anchors),
                explanations=lists["explanations"],
                wordings=[Wording(*wording) for wording in lists["wordings"]],
                mentions=load_npz(folder / "mentions.npz"),
                explained_by=load_npz(folder / "explained_by.npz"),
                **arrays,
            )


def find_phrases(clips: pd.DataFrame, explanations: pd.DataFrame, params: PhraseParams) -> Phrases:
    """Find the phrases of every clip. Held-out clips have no influence on the training clips'."""
    training = (clips["split"] == "train").to_numpy()
    if not clips["explained"][training].any():
        raise NoConceptsError(
            "No training clip has an explanation, so there are no concepts to find."
        )
    numbers, distinct = pd.factorize(explanations["text"], sort=True)
    pairs = (np.ones(len(numbers), np.float32), (explanations["clip"], numbers))
    explained_by = csr_array(pairs, shape=(len(clips), len(distinct)))
    parses = parse_all(list(distinct), params)
    if params.method != "paper":
        by_text, labels = explained_by[training].tocsc(), clips["label"][training].to_numpy()
        parses = reword(parses, np.split(labels[by_text.indices], by_text.indptr[1:-1]))
    uses = explained_by[training].sum(axis=0).astype(int)
    validates = explained_by[(clips["split"] == "val").to_numpy()].sum(axis=0) > 0
    found = find_mentions(parses, uses.tolist(), validates.tolist())
    return _embed(found, (list(distinct), [p.wording for p in parses], explained_by), clips, params)


def find_words(phrases: Phrases, clips: pd.DataFrame, params: PhraseParams) -> Phrases:
    """Let single words stand for phrases, as in the paper's ablation of extraction."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    held = [set(filter(str.isalnum, w.words)) - ENGLISH_STOP_WORDS for w in phrases.wordings]
    found = Mentions(held, {w: Statement(w, w, w, name=w) for w in set().union(*held)}, Counter())
    corpus = phrases.explanations, phrases.wordings, phrases.explained_by
    return _embed(found, corpus, clips, params)


def _embed(
    found: Mentions,
    corpus: tuple[list[str], list[Wording], csr_array],
    clips: pd.DataFrame,
    params: PhraseParams,
) -> Phrases:
    from vidcodex.concepts.encoder import load_encoder  # It loads torch.

    explanations, wordings, explained_by = corpus
    training = (clips["split"] == "train").to_numpy()
    texts = sorted(set().union(*found.by_explanation))
    mentions = indicator(found.by_explanation, texts)
    labels = clips["label"][training]
    # Each clip counts for less in a large label, so that a rare label keeps its own anchors.
    clip_weights = 1 / np.sqrt(labels.map(labels.value_counts()).to_numpy(float))
    weights = (explained_by[training] @ mentions > 0).T @ clip_weights
    stances, restates = _guards(texts, weights > 0, label_names(clips), params)
    statements = [found.statements[text] for text in texts]
    plain = _plain_numbers(statements)
    stances, restates = [stances[n] for n in plain], restates[plain]
    is_clothing = np.array([statements[n].is_clothing for n in plain], bool)
    if not weights[~restates & ~is_clothing].any():
        raise NoConceptsError(
            "No explanation of a training clip describes anything but its label.\n"
            'Explanations are English statements of what is seen, such as "the cap is cracked".'
        )

    names = [s.text if params.method == "paper" else s.name for s in statements]
    is_general = np.array([s.is_general for s in statements], bool)
    clarity = np.array([s.clarity * (found.said[s.text] + 0.5) ** 0.7 for s in statements])
    if params.method != "paper":
        statements = as_meant(statements, +found.said)
    eligible = ~restates & ~is_clothing & (plain == np.arange(len(plain)))
    anchors = find_anchors(statements, stances, weights, eligible, load_encoder(params.encoder))
    return Phrases(
        texts=texts,
        names=names,
        readings=[s.name or s.text for s in statements],
        stances=stances,
        is_general=is_general,
        is_clothing=is_clothing,
        restates=restates,
        clarity=clarity,
        positions=np.array([found.positions.get(text, 0.5) for text in texts]),
        anchors=replace(anchors, nearest=anchors.nearest[plain], distance=anchors.distance[plain]),
        explanations=explanations,
        wordings=wordings,
        mentions=mentions,
        explained_by=explained_by,
    )


def _plain_numbers(statements: list[Statement]) -> NDArray[np.intp]:
    """Number each phrase's plain wording, which may be the phrase itself."""
    number = {statement.text: index for index, statement in enumerate(statements)}
    return np.array([number.get(s.same_as, n) for n, s in enumerate(statements)], np.intp)


def indicator(rows: Sequence[set[str]], columns: list[str]) -> csr_array:
    """Give a matrix with a 1 wherever a row holds a column's text."""
    number = {text: index for index, text in enumerate(columns)}
    indices = [index for row in rows for index in sorted(number[text] for text in row)]
    parts = np.ones(len(indices), np.float32), indices, np.cumsum([0, *map(len, rows)])
    return csr_array(parts, shape=(len(rows), len(columns)))


def _guards(
    texts: list[str], learned: NDArray[np.bool_], labels: list[str], params: PhraseParams
) -> tuple[list[Stance], NDArray[np.bool_]]:
    """Give each phrase's stance, and whether it restates a label. The paper has neither."""
    if params.method == "paper":
        return [Stance()] * len(texts), np.zeros(len(texts), bool)
    words = (word for index in np.flatnonzero(learned) for word in texts[index].split())
    contrasts = Contrasts(labels=labels, words=words)
    return _shared(map(contrasts.stance, texts)), np.array(restate_labels(texts, labels), bool)


def _shared(stances: Iterable[Stance]) -> list[Stance]:
    """Hold each distinct stance in memory once."""
    first: dict[Stance, Stance] = {}
    return [first.setdefault(stance, stance) for stance in stances]

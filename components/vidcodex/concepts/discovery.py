"""The quick half of discovery: group, curate, prune, name and vectorize (CoDEX steps 4 to 6)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csc_array

from vidcodex.concepts.curate import Edits, regroup
from vidcodex.concepts.group import group, membership
from vidcodex.concepts.information import shares
from vidcodex.concepts.naming import clearest, slug
from vidcodex.concepts.phrases import Phrases
from vidcodex.concepts.prune import Pruning, prune
from vidcodex.concepts.vocabulary import Concept, Vocabulary
from vidcodex.dataset.annotations import CLIP_KEY
from vidcodex.errors import InputError
from vidcodex.params import ConceptParams


@dataclass(frozen=True)
class Discovery:
    """A vocabulary, and how it came about."""

    vocabulary: Vocabulary
    groups: NDArray[np.intp]  # [phrases], each one's group or UNGROUPED
    counts: NDArray[np.float64]  # [phrases], the training clips that hold it
    kept: list[int]  # The group of each concept.
    candidates: NDArray[np.intp]  # The groups that pruning chose from.
    dropped: NDArray[np.intp]  # The groups that the curation dropped.


def discover_concepts(
    phrases: Phrases, clips: pd.DataFrame, params: ConceptParams, edits: Edits
) -> Discovery:
    """Learn concepts from the training clips, and say which of them every clip holds."""
    training = np.flatnonzero((clips["split"] == "train") & clips["explained"])
    labels, names = pd.factorize(clips["label"].iloc[training], sort=True)
    by_label = np.eye(len(names))[labels]
    phrase_presence = phrases.presence()
    label_counts = phrase_presence[training].T @ by_label
    counts = label_counts.sum(axis=1)

    groups = regroup(group(phrases.anchors, phrases.stances, label_counts, params), phrases, edits)
    presence = (phrase_presence @ membership(groups) > 0).astype(np.float32)
    learned = presence[training].tocsc()
    dropped = np.unique(groups[edits.drops])
    candidates = np.setdiff1d(np.flatnonzero(learned.sum(axis=0) >= params.min_support), dropped)
    pinned = np.setdiff1d(groups[edits.pins], dropped).tolist()
    pruning = _choose(learned, labels, candidates, pinned, params)

    concepts: list[Concept] = []
    chosen = learned[:, pruning.kept]
    given_names = {groups[phrase]: name for phrase, name in edits.names.items()}
    details = zip(pruning.kept, chosen.T @ by_label, shares(chosen, labels), strict=True)
    for number, support, share in details:
        members = np.flatnonzero((groups == number) & (counts > 0))
        texts = [phrases.texts[i] for i in members[np.argsort(-counts[members], kind="stable")]]
        name = texts[0] if params.method == "paper" else clearest(phrases, members, counts)
        name = given_names.get(number, name)
        concept = Concept(
            id=slug(name, {*CLIP_KEY, *(other.id for other in concepts)}),
            name=name,
            phrases=texts,
            support=int(support.sum()),
            support_by_label={label: int(n) for label, n in zip(names, support, strict=True)},
            information_share=round(float(share), 4),
        )
        concepts.append(concept)

    found = int((counts > 0).sum())
    vocabulary = Vocabulary(
        concepts,
        matrix=presence[:, pruning.kept].toarray() > 0,
        # Completion finds more mentions of the same phrases, as in the paper.
        funnel={
            "extraction": found,
            "completion": found,
            "grouping": len(candidates),
            "pruning": len(concepts),
        },
        coverage=round(float((chosen.sum(axis=1) > 0).mean()), 4),
        restatements=[phrases.texts[i] for i in np.flatnonzero(phrases.restates & (counts > 0))],
        information_bits=[round(bits, 4) for bits in pruning.curve],
    )
    return Discovery(vocabulary, groups, counts, pruning.kept, candidates, dropped)


def _choose(
    presence: csc_array,
    labels: NDArray[np.intp],
    candidates: NDArray[np.intp],
    pinned: list[int],
    params: ConceptParams,
) -> Pruning:
    """Prune the candidates. Pinned groups stay, and take the places of the last ones picked."""
    pruning = (
        prune(presence[:, candidates], labels, params) if len(candidates) else Pruning([], [0])
    )
    picked = candidates[pruning.kept].tolist()
    free = [number for number in picked if number not in pinned]
    surplus = free[max(params.max_concepts - len(pinned), 0) :]
    kept = [number for number in dict.fromkeys(picked + pinned) if number not in surplus]
    if not kept:
        raise InputError(
            f"There are no concepts: no statement recurs in {params.min_support} training clips, "
            "but for any that the curation drops.\n"
            "Explain more clips, or lower concepts.min_support."
        )
    return Pruning(kept, pruning.curve)

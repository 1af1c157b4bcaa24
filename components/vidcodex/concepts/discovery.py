"""The quick half of discovery: group, curate, prune, name and vectorize (CoDEX steps 4 to 6)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from vidcodex.concepts.candidates import Candidates, Visibility, find_candidates, shortlist
from vidcodex.concepts.edits import Edits
from vidcodex.concepts.information import shares
from vidcodex.concepts.naming import clearest, slug
from vidcodex.concepts.phrases import Phrases
from vidcodex.concepts.prune import Pruning, prune
from vidcodex.concepts.vocabulary import Concept, Vocabulary
from vidcodex.data.annotations import CLIP_KEY
from vidcodex.errors import NoConceptsError
from vidcodex.params import ConceptParams


@dataclass(frozen=True)
class Discovery:
    """A vocabulary, and how it came about."""

    vocabulary: Vocabulary
    candidates: Candidates
    kept: list[int]  # The group of each concept.


def discover_concepts(
    phrases: Phrases,
    clips: pd.DataFrame,
    params: ConceptParams,
    edits: Edits,
    *,
    visibility: Visibility | None = None,
) -> Discovery:
    """Learn concepts from the training clips, and say which of them every clip holds."""
    candidates = find_candidates(phrases, clips, params, edits)
    pruning = choose(candidates, params, visibility)
    learned = candidates.counts > 0
    mentions = candidates.mentions[:, pruning.kept].toarray()
    explained = (clips["split"] == "train") & clips["explained"]
    vocabulary = Vocabulary(
        _name(pruning.kept, candidates, phrases, params, edits),
        mentions=mentions,
        # Completion finds more mentions of the same phrases, as in the paper.
        funnel={
            "extraction": int(learned.sum()),
            "completion": int(learned.sum()),
            "grouping": len(candidates.eligible),
            "pruning": len(pruning.kept),
        },
        coverage=round(float(mentions[explained].any(axis=1).mean()), 4),
        restatements=[phrases.texts[i] for i in np.flatnonzero(phrases.restates & learned)],
        information_bits=[round(bits, 4) for bits in pruning.curve],
    )
    return Discovery(vocabulary, candidates, pruning.kept)


def choose(candidates: Candidates, params: ConceptParams, visibility: Visibility | None) -> Pruning:
    """Prune the candidates. Pinned groups stay, and take the places of the last ones picked."""
    eligible, pinned = shortlist(candidates, params, visibility), candidates.pinned
    pruning = Pruning([], [0])
    if len(eligible):
        pruning = prune(candidates.presence[:, eligible], candidates.labels, params)
    picked = eligible[pruning.kept].tolist()
    free = [number for number in picked if number not in pinned]
    surplus = free[max(params.max_concepts - len(pinned), 0) :]
    kept = [number for number in dict.fromkeys(picked + pinned) if number not in surplus]
    if not kept:
        raise NoConceptsError(
            f"There are no concepts: no statement recurs in {params.min_support} training clips, "
            "but for any that the curation drops.\n"
            "Explain more clips, or lower concepts.min_support."
        )
    return Pruning(kept, pruning.curve)


def _name(
    kept: list[int], candidates: Candidates, phrases: Phrases, params: ConceptParams, edits: Edits
) -> list[Concept]:
    groups, counts, labels = candidates.groups, candidates.counts, candidates.label_names
    chosen = candidates.presence[:, kept]
    supports = chosen.T @ np.eye(len(labels))[candidates.labels]
    given_names = {groups[phrase]: name for phrase, name in edits.names.items()}
    concepts: list[Concept] = []
    details = zip(kept, supports, shares(chosen, candidates.labels), strict=True)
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
            support_by_label={label: int(n) for label, n in zip(labels, support, strict=True)},
            information_share=round(float(share), 4),
        )
        concepts.append(concept)
    return concepts

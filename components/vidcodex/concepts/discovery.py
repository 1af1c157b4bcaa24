"""The quick half of discovery: group, curate, shortlist, prune and name (CoDEX steps 4 to 6).

Where groups abound, the shortlist has those that video shows best. Text alone cannot tell "a horse
is running" from "music plays", but a model can see only the first.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csc_array

from vidcodex.concepts.edits import Edits, regroup
from vidcodex.concepts.entailment import Entails
from vidcodex.concepts.group import group, members_of, membership
from vidcodex.concepts.guards import repeats_label
from vidcodex.concepts.naming import Namer, slug
from vidcodex.concepts.phrases import Phrases
from vidcodex.concepts.prune import Pruning, prune, shares, support_needed
from vidcodex.concepts.vocabulary import Concept, ConceptMatrix, Vocabulary
from vidcodex.data.annotations import CLIP_KEY
from vidcodex.data.split import concepts_known
from vidcodex.errors import NoConceptsError
from vidcodex.params import ConceptParams

# From [clips, groups] mentions to a score for each group. Higher is easier to see.
Visibility = Callable[[csc_array], NDArray[np.float64]]

# Of the places. A label whose signs are all subtle still gets concepts of its own.
RESERVED_SHARE = 0.5
SPLIT_ROUNDS = 3


@dataclass(frozen=True)
class Candidates:
    groups: NDArray[np.intp]  # [phrases], each one's group or UNGROUPED
    counts: NDArray[np.float64]  # [phrases], the training clips that hold it
    mentions: csc_array  # [clips, groups], the share of the clip's explanations that hold it
    presence: csc_array  # [training clips with known concepts, groups], 0 or 1
    labels: NDArray[np.intp]  # [training clips with known concepts]
    label_names: list[str]
    eligible: NDArray[np.intp]  # The groups with enough support, but for those dropped.
    stated: NDArray[np.intp]  # The groups that have a phrase to name them.
    dropped: NDArray[np.intp]  # By the curation.
    pinned: list[int]

    def members(self, number: int) -> NDArray[np.intp]:
        return members_of(number, self.groups, self.counts)

    def for_training(self, kept: Sequence[int], phrases: Phrases) -> ConceptMatrix:
        texts = [[phrases.texts[index] for index in self.members(number)] for number in kept]
        return ConceptMatrix(self.mentions[:, kept].toarray(), texts)


def find_candidates(
    phrases: Phrases,
    clips: pd.DataFrame,
    params: ConceptParams,
    edits: Edits,
    *,
    groups: NDArray[np.intp] | None = None,
) -> Candidates:
    """Group the phrases, unless their `groups` are given, and count each group's support."""
    training = np.flatnonzero((clips["split"] == "train") & concepts_known(clips))
    labels, names = pd.factorize(clips["label"].iloc[training], sort=True)
    label_counts = phrases.presence()[training].T @ np.eye(len(names))[labels]
    if groups is None:
        groups = group(phrases.anchors, phrases.stances, label_counts, params)
        groups = regroup(groups, phrases, edits)

    mentions = phrases.explained_by @ (phrases.mentions @ membership(groups) > 0)
    mentions = mentions.multiply(1 / np.maximum(phrases.explained_by.sum(axis=1), 1)[:, None])
    presence = (mentions.tocsr()[training] > 0).astype(np.float32).tocsc()
    dropped = np.unique(groups[edits.drops])
    # Support is no matter of labels, so in cross-validation the clips that are lent out count too.
    lent = np.flatnonzero(clips.get("lent", []))
    support = presence.sum(axis=0) + (mentions.tocsr()[lent] > 0).sum(axis=0)
    learning = clips.index.isin(clips.index[np.r_[training, lent]]) & concepts_known(clips)
    sizes = clips["label"][learning].value_counts()[names].to_numpy()
    needed = support_needed(presence, labels, sizes, params.min_support)
    # A group of fragments alone, such as "to reach the shelf", states nothing.
    counts = label_counts.sum(axis=1)
    stated = np.unique(groups[np.array(list(map(bool, phrases.names))) & (counts > 0)])
    return Candidates(
        groups,
        counts=counts,
        mentions=mentions.tocsc(),
        presence=presence,
        labels=labels,
        label_names=list(names),
        eligible=np.setdiff1d(np.intersect1d(np.flatnonzero(support >= needed), stated), dropped),
        stated=stated,
        dropped=dropped,
        pinned=np.setdiff1d(groups[edits.pins], dropped).tolist(),
    )


def shortlist(
    candidates: Candidates, params: ConceptParams, visibility: Visibility | None
) -> NDArray[np.intp]:
    """Give the numbers of up to `params.shortlist` eligible groups."""
    eligible, places = candidates.eligible, params.shortlist
    if visibility is None or places is None or len(eligible) <= places:
        return eligible
    ranked = eligible[np.argsort(-visibility(candidates.mentions[:, eligible]), kind="stable")]

    members = np.eye(len(candidates.label_names))[candidates.labels]
    rates = candidates.presence[:, ranked].T @ (members / members.sum(axis=0))
    reserved = np.zeros(len(ranked), bool)
    for own in (rates > rates.sum(axis=1, keepdims=True) / 2).T:
        reserved |= own & (own.cumsum() <= RESERVED_SHARE * places / members.shape[1])
    return np.sort(np.concatenate([ranked[reserved], ranked[~reserved]])[:places])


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
    entails: Entails,
    visibility: Visibility | None = None,
) -> Discovery:
    """Learn concepts from the training clips, and say which of them every clip holds."""

    def choose_among(groups: NDArray[np.intp] | None) -> tuple[Candidates, Pruning]:
        candidates = find_candidates(phrases, clips, params, edits, groups=groups)
        return candidates, choose(candidates, params, visibility)

    explained, namer = (clips["split"] == "train") & clips["explained"], None
    if params.method == "paper":
        candidates, pruning = choose_among(None)
    else:
        uncurated = find_candidates(phrases, clips, params, Edits())
        uses = phrases.explained_by.T @ explained.to_numpy(float)
        namer = Namer(phrases, uncurated.counts, uses, entails)
        candidates, pruning = _split_and_choose(uncurated.groups, edits, namer, choose_among)
    learned = candidates.counts > 0
    mentions = candidates.mentions[:, pruning.kept].toarray()
    rows, texts = phrases.explained_by[explained.to_numpy()].nonzero()
    said = zip(clips["label"][explained].iloc[rows], texts, strict=True)
    repeats = [repeats_label(phrases.explanations[text], label) for label, text in said]
    vocabulary = Vocabulary(
        _name(pruning.kept, candidates, phrases, edits, namer),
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
        repeats_label=round(float(np.mean(repeats)), 4),
    )
    return Discovery(vocabulary, candidates, pruning.kept)


def _split_and_choose(
    groups: NDArray[np.intp],
    edits: Edits,
    namer: Namer,
    choose_among: Callable[[NDArray[np.intp]], tuple[Candidates, Pruning]],
) -> tuple[Candidates, Pruning]:
    """Curate the groups, and prune them again for as long as a kept one has to be split."""
    for _ in range(SPLIT_ROUNDS):  # An entry means the group that its author saw, which was split.
        groups = namer.split(groups, groups[[*edits.pins, *edits.drops]].tolist())
    candidates, pruning = choose_among(regroup(groups, namer.phrases, edits))
    for _ in range(SPLIT_ROUNDS):
        free = [number for number in pruning.kept if number not in candidates.pinned]
        if ((groups := namer.split(candidates.groups, free)) == candidates.groups).all():
            break
        candidates, pruning = choose_among(groups)
    return candidates, pruning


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
            "Explain more clips"
            + ", or lower concepts.min_support" * (params.min_support > 1)
            + "."
        )
    return Pruning(kept, pruning.curve)


def _name(
    kept: list[int],
    candidates: Candidates,
    phrases: Phrases,
    edits: Edits,
    namer: Namer | None,
) -> list[Concept]:
    """With no `namer`, a concept goes by its commonest phrase, as in the paper."""
    groups, counts, labels = candidates.groups, candidates.counts, candidates.label_names
    chosen = candidates.presence[:, kept]
    supports = chosen.T @ np.eye(len(labels))[candidates.labels]
    given_names = {groups[phrase]: name for phrase, name in edits.names.items()}
    concepts: list[Concept] = []
    held = list(map(candidates.members, kept))
    names = [n.text for n in namer.name(held)] if namer else [phrases.texts[m[0]] for m in held]
    details = zip(kept, held, names, supports, shares(chosen, candidates.labels), strict=True)
    for number, members, name, support, share in details:
        if namer and name in (taken := {other.name for other in concepts}):
            name = namer.name([members], taken)[0].text
        name = given_names.get(number, name)
        concept = Concept(
            id=slug(name, {*CLIP_KEY, *(other.id for other in concepts)}),
            name=name,
            phrases=[phrases.texts[index] for index in members],
            support=int(support.sum()),
            support_by_label={label: int(n) for label, n in zip(labels, support, strict=True)},
            information_share=round(float(share), 4),
            position=round(np.average(phrases.positions[members], weights=counts[members]), 4),
        )
        concepts.append(concept)
    return concepts

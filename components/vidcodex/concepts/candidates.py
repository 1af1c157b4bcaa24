"""The groups that pruning chooses from, and how often each clip's explanations mention each.

Where groups abound, a shortlist has those that video shows best. Text alone cannot tell "a horse is
running" from "music plays", but a model can see only the first.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csc_array

from vidcodex.concepts.edits import Edits, regroup
from vidcodex.concepts.group import group, membership
from vidcodex.concepts.phrases import Phrases
from vidcodex.data.split import concepts_known
from vidcodex.params import ConceptParams

# From [clips, groups] mentions to a score for each group. Higher is easier to see.
Visibility = Callable[[csc_array], NDArray[np.float64]]

# Of the places. A label whose signs are all subtle still gets concepts of its own.
RESERVED_SHARE = 0.5


@dataclass(frozen=True)
class Candidates:
    groups: NDArray[np.intp]  # [phrases], each one's group or UNGROUPED
    counts: NDArray[np.float64]  # [phrases], the training clips that hold it
    mentions: csc_array  # [clips, groups], the share of the clip's explanations that hold it
    presence: csc_array  # [training clips with known concepts, groups], 0 or 1
    labels: NDArray[np.intp]  # [training clips with known concepts]
    label_names: list[str]
    eligible: NDArray[np.intp]  # The groups with enough support, but for those dropped.
    dropped: NDArray[np.intp]  # By the curation.
    pinned: list[int]


def find_candidates(
    phrases: Phrases, clips: pd.DataFrame, params: ConceptParams, edits: Edits
) -> Candidates:
    training = np.flatnonzero((clips["split"] == "train") & concepts_known(clips))
    labels, names = pd.factorize(clips["label"].iloc[training], sort=True)
    label_counts = phrases.presence()[training].T @ np.eye(len(names))[labels]
    groups = regroup(group(phrases.anchors, phrases.stances, label_counts, params), phrases, edits)

    mentions = phrases.explained_by @ (phrases.mentions @ membership(groups) > 0)
    mentions = mentions.multiply(1 / np.maximum(phrases.explained_by.sum(axis=1), 1)[:, None])
    presence = (mentions.tocsr()[training] > 0).astype(np.float32).tocsc()
    dropped = np.unique(groups[edits.drops])
    return Candidates(
        groups,
        counts=label_counts.sum(axis=1),
        mentions=mentions.tocsc(),
        presence=presence,
        labels=labels,
        label_names=list(names),
        eligible=np.setdiff1d(np.flatnonzero(presence.sum(axis=0) >= params.min_support), dropped),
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

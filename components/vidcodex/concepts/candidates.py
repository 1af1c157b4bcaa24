"""The groups that pruning chooses from, and how often each clip's explanations mention each."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csc_array

from vidcodex.concepts.curate import Edits, regroup
from vidcodex.concepts.group import group, membership
from vidcodex.concepts.phrases import Phrases
from vidcodex.dataset.split import concepts_known
from vidcodex.params import ConceptParams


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

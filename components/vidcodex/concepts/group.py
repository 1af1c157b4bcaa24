"""CoDEX step 4: group the phrases that mean the same, by their text and their labels."""

from collections import Counter

import fastcluster
import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform
from scipy.special import xlogy

from vidcodex.concepts.anchors import Anchors
from vidcodex.concepts.guards import Side, Stance, opposed, opposition
from vidcodex.params import ConceptParams, Method

UNGROUPED = -1
# So far that no average over the pairs of two clusters brings it under a threshold.
OPPOSED_DISTANCE = 1e9
# Centres lie closer together than phrases do, so they merge within this share of the threshold.
CENTRE_SHARE = 0.4
# A follower need be near just one anchor, and not a cluster on average, so it must be nearer.
FOLLOWER_SHARE = 0.8
MAX_LOG_RATIO = 20.0  # Far beyond any threshold, and far from overflow.


def group(
    anchors: Anchors,
    stances: list[Stance],
    label_counts: NDArray[np.float64],
    params: ConceptParams,
) -> NDArray[np.intp]:
    """Give each phrase its group's number, or UNGROUPED. `label_counts` is [phrases, labels]."""
    counts, sides = label_counts[anchors.phrases], [stances[index] for index in anchors.phrases]
    clusters = _cluster(anchors.vectors, counts, sides, params, params.threshold)
    if params.method != "paper":
        # Average linkage leaves one statement in several clusters, each with its own odd wordings.
        members = membership(clusters).T
        centres = members @ (anchors.vectors * counts.sum(axis=1, keepdims=True).clip(min=1))
        centres /= np.linalg.norm(centres, axis=1, keepdims=True)
        usual = _usual_stances(clusters, sides, counts.sum(axis=1))
        reach = CENTRE_SHARE * params.threshold
        clusters = _cluster(centres, members @ counts, usual, params, reach)[clusters]
    near = anchors.distance <= FOLLOWER_SHARE * params.threshold
    groups = np.where(near, clusters[anchors.nearest], UNGROUPED)
    return _without_opposed(groups, stances, label_counts.sum(axis=1))


def members_of(
    number: int, groups: NDArray[np.intp], counts: NDArray[np.float64]
) -> NDArray[np.intp]:
    """Number the training phrases of a group, commonest first."""
    members = np.flatnonzero((groups == number) & (counts > 0))
    return members[np.argsort(-counts[members], kind="stable")]


def membership(groups: NDArray[np.intp]) -> csr_array:
    """Give [phrases, groups], with a 1 for each phrase's group."""
    members = np.flatnonzero(groups != UNGROUPED)
    ones = np.ones(len(members), np.float32)
    return csr_array((ones, (members, groups[members])), shape=(len(groups), groups.max() + 1))


def _cluster(
    vectors: NDArray[np.float32],
    counts: NDArray[np.float64],
    stances: list[Stance],
    params: ConceptParams,
    threshold: float,
) -> NDArray[np.intp]:
    """Cluster by Eq. 1. Single linkage, which the authors used, chains unrelated phrases."""
    if len(vectors) == 1:
        return np.zeros(1, np.intp)
    distances = params.lambda_ * label_distance(counts, alpha=params.alpha, method=params.method)
    distances += np.maximum(1 - vectors @ vectors.T, 0)
    distances[opposition(stances, stances)] = OPPOSED_DISTANCE
    tree = fastcluster.linkage(squareform(distances, checks=False), "average")
    return fcluster(tree, threshold, "distance").astype(np.intp) - 1


def _usual_stances(
    clusters: NDArray[np.intp], stances: list[Stance], counts: NDArray[np.float64]
) -> list[Stance]:
    """Give the sides that at least a third of each cluster's mentions take."""
    taken: list[Counter[Side]] = [Counter() for _ in range(clusters.max() + 1)]
    for cluster, stance, count in zip(clusters, stances, counts, strict=True):
        taken[cluster].update(dict.fromkeys(stance, count))
    return [
        frozenset(side for side, count in sides.items() if 3 * count >= total)
        for sides, total in zip(taken, np.bincount(clusters, counts), strict=True)
    ]


def _without_opposed(
    groups: NDArray[np.intp], stances: list[Stance], counts: NDArray[np.float64]
) -> NDArray[np.intp]:
    """Turn away each phrase that opposes a commoner one of its group."""
    groups, taken = groups.copy(), [Stance()] * (groups.max() + 1)
    for phrase in np.argsort(-counts, kind="stable").tolist():
        number, stance = groups[phrase], stances[phrase]
        if number == UNGROUPED or stance <= taken[number]:
            continue
        if opposed(stance, taken[number]):
            groups[phrase] = UNGROUPED
        elif counts[phrase]:  # Held-out phrases come last, and settle nothing.
            taken[number] |= stance
    return groups


def log_evidence_ratio(counts: NDArray[np.float64], *, alpha: float) -> NDArray[np.float64]:
    """For each pair of rows of label counts, the log evidence for two distributions over one."""

    def log_evidence(m: NDArray[np.float64]) -> NDArray[np.float64]:
        total = m.sum(axis=-1)
        return xlogy(m, m + alpha).sum(axis=-1) - xlogy(total, total + alpha * m.shape[-1])

    alone = log_evidence(counts)
    together = np.zeros((len(counts), len(counts)))
    for index, row in enumerate(counts):
        together[index, index:] = together[index:, index] = log_evidence(row + counts[index:])
    return alone[:, None] + alone - together


def label_distance(
    counts: NDArray[np.float64], *, alpha: float, method: Method = "vidcodex"
) -> NDArray[np.float32]:
    """Give the paper's evidence ratio r, or by our method max(0, (r - 1) / (r + 1)).

    r is unbounded, and about 1 for rare phrases, so λ would tighten the threshold for them all.
    Ours is 0 unless the labels speak against a merge, and never above 1.
    """
    distinct, index = np.unique(counts, axis=0, return_inverse=True)
    log_ratio = log_evidence_ratio(distinct, alpha=alpha).clip(max=MAX_LOG_RATIO)
    distance = np.exp(log_ratio) if method == "paper" else np.tanh(log_ratio.clip(min=0) / 2)
    return distance.astype(np.float32)[index][:, index]

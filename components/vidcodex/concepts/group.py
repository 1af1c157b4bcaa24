"""CoDEX step 4: group the phrases that mean the same, by their text and their labels."""

import fastcluster
import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster
from scipy.spatial.distance import squareform

from vidcodex.concepts.opposites import opposed
from vidcodex.concepts.phrases import Phrases

UNGROUPED = -1
# So far that no average over the pairs of two clusters brings it under a threshold.
OPPOSED_DISTANCE = 1e9


def log_evidence_ratio(counts: NDArray[np.float64], *, alpha: float) -> NDArray[np.float64]:
    """For each pair of label counts, the log evidence for two distributions over one (A.2)."""

    def log_evidence(m: NDArray[np.float64]) -> NDArray[np.float64]:
        total = m.sum(axis=-1, keepdims=True) + alpha * m.shape[-1]
        return (m * np.log((m + alpha) / total)).sum(axis=-1)

    alone = log_evidence(counts)
    together = np.stack([log_evidence(row + counts) for row in counts])
    return alone[:, None] + alone - together


def label_distance(counts: NDArray[np.float64], *, alpha: float) -> NDArray[np.float64]:
    """Map the evidence ratio r to max(0, (r - 1) / (r + 1)).

    The paper's r is unbounded, and about 1 for rare phrases, so λ would tighten the threshold for
    all of them. This is 0 unless the labels speak against a merge, and never above 1.
    """
    distinct, index = np.unique(counts, axis=0, return_inverse=True)
    bounded = np.tanh(np.maximum(log_evidence_ratio(distinct, alpha=alpha), 0) / 2)
    return bounded[np.ix_(index, index)]


def group(
    phrases: Phrases,
    label_counts: NDArray[np.float64],
    *,
    lambda_: float,
    alpha: float,
    threshold: float,
) -> NDArray[np.intp]:
    """Give each phrase its group's number, or UNGROUPED. `label_counts` is [phrases, labels]."""
    anchors = phrases.anchors
    distances = lambda_ * label_distance(label_counts[anchors], alpha=alpha)
    distances += np.maximum(1 - phrases.vectors @ phrases.vectors.T, 0)
    sides = phrases.stances[anchors]
    distances[opposed(sides[:, None], sides)] = OPPOSED_DISTANCE
    clusters = np.zeros(1, np.intp)
    if len(anchors) > 1:
        # Single linkage, which the authors used, chains unrelated phrases into one group.
        tree = fastcluster.linkage(squareform(distances, checks=False), "average")
        clusters = fcluster(tree, threshold, "distance").astype(np.intp) - 1
    return _join_nearest(phrases, clusters, label_counts.sum(axis=1), threshold)


def _join_nearest(
    phrases: Phrases, clusters: NDArray[np.intp], support: NDArray[np.float64], threshold: float
) -> NDArray[np.intp]:
    """Put each other phrase in its nearest anchor's group, unless it opposes a phrase there."""
    groups = np.where(phrases.distance <= threshold, clusters[phrases.nearest], UNGROUPED)
    taken = np.zeros((clusters.max() + 1, 2), np.uint32)
    np.bitwise_or.at(taken, clusters, phrases.stances[phrases.anchors])
    for phrase in np.flatnonzero(groups != UNGROUPED):
        stance = phrases.stances[phrase]
        if opposed(stance, taken[groups[phrase]]):
            groups[phrase] = UNGROUPED
        elif support[phrase]:  # Held-out phrases come last, and settle nothing.
            taken[groups[phrase]] |= stance
    return groups

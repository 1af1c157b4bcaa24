"""Statistics that several layers need."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Z_95 = 1.96


def rows_of[Arrays](arrays: Arrays, rows: NDArray[np.intp]) -> Arrays:
    """Take the same rows from every field of a dataclass."""
    return type(arrays)(**{name: array[rows] for name, array in vars(arrays).items()})


def column_aucs(scores: NDArray[np.floating], held: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Give each column's ROC AUC, or NaN where all rows or none hold it."""
    from scipy.stats import rankdata  # It takes half a second to load.

    positives = held.sum(axis=0)
    pairs = positives * (len(held) - positives)
    rank_sums = (rankdata(scores, axis=0).astype(float) * held).sum(axis=0)
    return (rank_sums - positives * (positives + 1) / 2) / np.where(pairs > 0, pairs, np.nan)


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """Give the 95% interval of a share of `count` clips."""
    z = Z_95
    centre = share + z**2 / (2 * count)
    radius = z * (share * (1 - share) / count + z**2 / (4 * count**2)) ** 0.5
    return (centre - radius) / (1 + z**2 / count), (centre + radius) / (1 + z**2 / count)


def paired_interval(first: NDArray[np.bool_], second: NDArray[np.bool_]) -> tuple[float, float]:
    """Give the 95% interval of how much more often `first` is right, on the same clips.

    This is Agresti and Min's, which stays open when the two never differ.
    """
    wins, losses = (first & ~second).sum() + 0.5, (second & ~first).sum() + 0.5
    count = len(first) + 2
    radius = Z_95 * np.sqrt(wins + losses - (wins - losses) ** 2 / count)
    low, high = (float(wins - losses + side) / count for side in (-radius, radius))
    return max(low, -1), min(high, 1)


def components(pairs: Sequence[tuple[int, int]], count: int) -> NDArray[np.intp]:
    """Number the connected components of `count` items, which `pairs` link."""
    from scipy.sparse import coo_array, csgraph

    links = np.array(pairs, np.intp).reshape(-1, 2).T
    graph = coo_array((np.ones(len(pairs)), tuple(links)), shape=(count, count))
    return csgraph.connected_components(graph, directed=False)[1].astype(np.intp)

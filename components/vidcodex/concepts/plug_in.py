"""The paper's information: mutual information between the label and whole patterns of groups.

It saturates, since with enough groups every clip has a pattern of its own.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array
from scipy.special import xlogy


def plug_in_information(presence: csc_array, labels: NDArray[np.intp]) -> float:
    """Give the bits that all the groups together hold."""
    rows = presence.tocsr().sorted_indices()
    seen: dict[bytes, int] = {}
    patterns = np.split(rows.indices, rows.indptr[1:-1])
    return _bits(np.array([seen.setdefault(p.tobytes(), len(seen)) for p in patterns]), labels)


def select_by_plug_in(presence: csc_array, labels: NDArray[np.intp]) -> Iterator[tuple[int, float]]:
    """Yield groups greedily, each with the bits that it holds together with those before it."""
    clips, groups = presence.nonzero()
    support = np.bincount(groups, minlength=presence.shape[1])
    cells = np.zeros(len(labels), np.intp)  # Clips with the same pattern so far share a cell.
    unpicked = np.ones(presence.shape[1], bool)
    while unpicked.any():
        totals = _counts(cells, labels)
        pairs, pair_of = np.unique(groups * len(totals) + cells[clips], return_inverse=True)
        group_of, cell_of = np.divmod(pairs, len(totals))
        holding, whole = _counts(pair_of, labels[clips], totals.shape[1]), totals[cell_of]
        savings = _entropy(whole) - _entropy(holding) - _entropy(whole - holding)
        gains = np.bincount(group_of, savings, minlength=len(support)).round(9)
        # Groups may tell nothing alone and much together, so where none gains, take the commonest.
        best = int(np.lexsort((support, gains, unpicked))[-1])
        unpicked[best] = False
        cells = 2 * cells
        cells[clips[groups == best]] += 1
        cells = np.unique(cells, return_inverse=True)[1]
        yield best, _bits(cells, labels)


def _bits(cells: NDArray[np.intp], labels: NDArray[np.intp]) -> float:
    counts = _counts(cells, labels)
    return float(_entropy(counts.sum(axis=0)) - _entropy(counts).sum()) / len(labels) / np.log(2)


def _counts(cells: NDArray[np.intp], labels: NDArray[np.intp], width: int = 0) -> NDArray[np.intp]:
    width = width or labels.max() + 1
    return np.bincount(cells * width + labels, minlength=(cells.max() + 1) * width).reshape(
        -1, width
    )


def _entropy(counts: NDArray[np.intp]) -> NDArray[np.float64]:
    """Give the entropy of each row of counts, in nats, times the row's total."""
    total = counts.sum(axis=-1)
    return xlogy(total, total) - xlogy(counts, counts).sum(axis=-1)

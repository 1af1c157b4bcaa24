"""How far apart two phrases are by the labels of the clips that hold them (paper A.2)."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from vidcodex.params import Method

MAX_LOG_RATIO = 20.0  # Far beyond any threshold, and far from overflow.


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

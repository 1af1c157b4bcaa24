"""Pseudo-labels for described concepts: which clips show a description, by the text tower.

Shapes: N clips, K concepts, L labels, D dimensions. A clip's likeness to a description is the
cosine of their embeddings, in standard deviations above the clips of the labels that it does not
describe. Those clips are taken not to show it.
"""

import numpy as np
from numpy.typing import NDArray

from vidcodex.scoring.decision import Floats
from vidcodex.utils.stats import column_aucs

MIN_AUC, MIN_STANDARD_ERRORS = 0.65, 2.0
CLEARLY_LIKE, NEARLY_THE_BEST = 1.0, 0.5  # In likeness.


def pseudo_labels(
    clips: Floats, labels: NDArray[np.intp], texts: Floats, describes: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Mark [N, K]: the description that each clip is most like, and others that come close.

    A description counts for a label only if that label's clips are more like it than others are.

    Args:
        clips: [N, D], the training clips' embeddings.
        labels: [N].
        texts: [K, D].
        describes: [L, K], which labels each concept describes.
    """
    cosines, others = clips @ texts.T, ~describes[labels]
    weights = others / np.maximum(others.sum(axis=0), 1)
    centred = cosines - (weights * cosines).sum(axis=0)
    likeness = centred / (np.sqrt((weights * centred**2).sum(axis=0)) + 1e-6)
    borne_out = np.zeros_like(describes)
    for label, k in np.argwhere(describes):
        own = labels == label
        rows = own | others[:, k]
        borne_out[label, k] = _stands_out(likeness[rows, k], own[rows])
    likeness = np.where(borne_out[labels], likeness, -np.inf)
    best = likeness.max(axis=1, keepdims=True)
    least = np.minimum(best, np.maximum(best - NEARLY_THE_BEST, CLEARLY_LIKE))
    return borne_out[labels] & (likeness >= least)


def _stands_out(scores: Floats, own: NDArray[np.bool_]) -> bool:
    """A Mann-Whitney test, which also asks for a gap that is large enough to matter."""
    if own.all() or not own.any():
        return False
    error = np.sqrt((len(own) + 1) / (12 * own.sum() * (~own).sum()))
    (auc,) = column_aucs(scores[:, None], own[:, None])
    return bool(auc >= max(MIN_AUC, 0.5 + MIN_STANDARD_ERRORS * error))

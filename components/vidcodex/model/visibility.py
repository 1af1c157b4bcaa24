"""How well video shows each group, so that pruning can prefer reasons that a model could see.

A ridge regression predicts each training clip's mentions from the other clips, which takes one
matrix product for all groups. It is tried on the clips' look and on their motion.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array
from scipy.special import betaincinv

from vidcodex.model.pca import Inputs
from vidcodex.scoring.decision import Floats
from vidcodex.utils.stats import column_aucs

MAX_CLIPS = 8192
RIDGE = 3.0
ORDERED_AXES = 16
DOUBT = 0.2


def strength(mentions: Floats) -> Floats:
    """Turn the share of people who mention a concept into a target: one in twenty gives 0.47.

    People name little of what they see, so the first mention says the most.
    """
    return mentions**0.25


class VisibilityProbe:
    def __init__(self, inputs: Inputs, training: NDArray[np.intp]) -> None:
        self._clips = np.sort(np.random.default_rng(0).permutation(training)[:MAX_CLIPS])
        seen = inputs[self._clips]
        self._bases = [_shrunk_basis(view) for view in (seen.pooled, _motion(seen.change))]

    def __call__(self, mentions: csc_array) -> NDArray[np.float64]:
        """From [clips, groups], give each group's AUC, less what may be luck."""
        targets = strength(mentions[self._clips].toarray())
        held = targets > 0
        aucs = [column_aucs(_leave_one_out(basis, targets), held) for basis in self._bases]
        best, clips = np.nan_to_num(np.max(aucs, axis=0), nan=0.5), held.sum(axis=0)
        return betaincinv(clips * best + 1, clips * (1 - best) + 1, DOUBT)


def _motion(change: Floats) -> Floats:
    """Sum up changes by their extremes, and by which axes lead which, whenever they happen."""
    main = change[..., :ORDERED_AXES]
    follows = np.einsum("nti,ntj->nij", main[:, :-1], main[:, 1:])
    rows, columns = np.triu_indices(main.shape[-1], k=1)
    leads = follows[:, rows, columns] - follows[:, columns, rows]
    return np.hstack([_unit(part) for part in (change.max(axis=1), change.min(axis=1), leads)])


def _unit(rows: Floats) -> Floats:
    centred = rows - rows.mean(axis=0)
    return centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9)


def _shrunk_basis(rows: Floats) -> Floats:
    """Give B, such that ridge regression on `rows` fits targets y with B Bᵀ y."""
    vectors, values, _ = np.linalg.svd(_unit(rows), full_matrices=False)
    return vectors * values / np.sqrt(values**2 + RIDGE)


def _leave_one_out(basis: Floats, targets: Floats) -> Floats:
    centred, leverage = targets - targets.mean(axis=0), np.square(basis).sum(axis=1, keepdims=True)
    return (basis @ (basis.T @ centred) - leverage * centred) / (1 - leverage)

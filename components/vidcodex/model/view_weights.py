"""Weigh a clip's pooled views by how well they tell the labels of held-out clips.

So a project drops a view of motion where it harms, and leans on it where the look says nothing.
Ridge regression stands in for the model, since a weighting then costs one small linear solve.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve

from vidcodex.scoring.decision import Floats

USUAL = {"look": 1.0, "second": 0.5}
USUAL_FOR_MOTION = 0.3
FACTORS = (0, 1 / 3, 3)
LOOK_FACTORS = (1 / 9, 1 / 3, 3)  # Concepts may need the look even where labels do not.
# In correlation, and that times the held-out clips. A smaller gain may be the luck of the folds.
MIN_GAIN, MIN_GAIN_IN_CLIPS = 0.005, 3
RIDGE = 0.3
MAX_CLIPS = 8192

Rows = NDArray[np.intp]


def choose_shares(
    pooled: Floats, widths: dict[str, int], labels: Rows, folds: list[tuple[Rows, Rows]]
) -> dict[str, float]:
    """Give each view's share, by a greedy search that changes each usual weight at most once.

    Args:
        pooled: [clips, axes], with each view's axes side by side and of mean square 1.
        widths: Each view's number of axes.
        labels: [clips], of which only those in `folds` are read.
        folds: The clips that each fold learns from, and those that it holds out.
    """
    sizes = np.array(list(widths.values()))
    ridges = [_Ridge(pooled, labels, learned[:MAX_CLIPS], held) for learned, held in folds]

    def score(weights: NDArray[np.float64]) -> float:
        """Give the correlation of held-out predictions with the truth."""
        variances = np.repeat(weights / weights.sum() / sizes, sizes)
        agreement, size, truth = np.sum([ridge.products(variances) for ridge in ridges], axis=0)
        return agreement / np.sqrt(size * truth + 1e-12)

    usual = np.array([USUAL.get(name, USUAL_FOR_MOTION) for name in widths])
    varies = np.add.reduceat(pooled.any(axis=0), sizes.cumsum() - sizes) > 0
    weights = usual * (varies | [name == "look" for name in widths])
    moves = [
        np.where(np.arange(len(widths)) == view, factor, 1)
        for view, name in enumerate(widths if ridges else ())
        for factor in (LOOK_FACTORS if name == "look" else FACTORS)
        if weights[view]
    ]
    held_out = sum(len(held) for _, held in folds)
    while moves:
        scores = [score(move * weights) for move in moves]
        if max(scores) < score(weights) + max(MIN_GAIN, MIN_GAIN_IN_CLIPS / held_out):
            break
        weights = weights * (best := moves[np.argmax(scores)])
        moves = [move for move in moves if (move[best != 1] == 1).all()]
    return dict(zip(widths, (weights / weights.sum()).tolist(), strict=True))


class _Ridge:
    def __init__(self, pooled: Floats, labels: Rows, learned: Rows, held: Rows) -> None:
        targets = np.eye(labels.max() + 1)[labels]
        targets -= targets[learned].mean(axis=0)
        seen, centre = pooled[learned].astype(float), pooled[learned].mean(axis=0)
        seen -= centre
        self._gram, self._moments = seen.T @ seen, seen.T @ targets[learned]
        self._held, self._truth = pooled[held] - centre, targets[held]

    def products(self, variances: NDArray[np.float64]) -> list[float]:
        """Predict with these prior variances of the weights. Give p·t, p·p and t·t."""
        used = np.flatnonzero(variances)
        system = self._gram[np.ix_(used, used)] + np.diag(RIDGE / variances[used])
        predicted = self._held[:, used] @ solve(system, self._moments[used], assume_a="pos")
        pairs = (predicted, self._truth), (predicted, predicted), (self._truth, self._truth)
        return [float(np.vdot(a, b)) for a, b in pairs]

"""How much groups tell about the label, measured so that it holds up on unseen clips.

Information is how far a logistic model on the groups lowers the log loss of the label.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, hstack
from scipy.special import log_softmax

FOLDS = 5
RIDGE = 0.5
MIN_GAIN = 0.05  # Nats over the whole corpus. A step that gains less ends the selection.
MAX_STEP = 1.5


def select(
    presence: csc_array, labels: NDArray[np.intp], learning: NDArray[np.bool_]
) -> Iterator[tuple[int, NDArray[np.float64]]]:
    """Fit a ridge logistic model on the `learning` clips, by greedy coordinate descent.

    Yield each group as it enters, with every clip's loss in nats just before the next one does.
    """
    columns = hstack([presence, np.ones((len(labels), 1))], format="csc", dtype=np.float64)
    by_clip = columns.multiply(learning[:, None]).tocsr()
    truth = np.eye(labels.max() + 1)[labels]
    logits = np.tile(log_prior(labels, learning), (len(labels), 1))
    p = np.exp(logits)
    weights = np.zeros((columns.shape[1], truth.shape[1]))
    gradient, curvature = by_clip.T @ (truth - p), by_clip.T @ (p * (1 - p)) + RIDGE
    entered = [columns.shape[1] - 1]  # The intercept.
    while True:
        # Half a Newton step: the curvature leaves out that the labels compete.
        steps = np.clip(gradient / curvature / 2, -MAX_STEP, MAX_STEP)
        gains = (gradient * steps).sum(axis=1)
        best = int(gains.argmax())
        finished = gains[best] < MIN_GAIN
        if (finished or best not in entered) and len(entered) > 1:
            yield entered[-1], -np.log(p[np.arange(len(labels)), labels])
        if finished:
            return
        if best not in entered:
            entered.append(best)

        # Only the clips that hold the group change, so only their terms are summed again.
        clips = columns.indices[columns.indptr[best] : columns.indptr[best + 1]]
        weights[best] += steps[best]
        logits[clips] += steps[best]
        before, after, held = p[clips], np.exp(log_softmax(logits[clips], axis=1)), by_clip[clips].T
        gradient += held @ (before - after)
        gradient[best] -= RIDGE * steps[best]
        curvature += held @ (after * (1 - after) - before * (1 - before))
        p[clips] = after


def log_prior(labels: NDArray[np.intp], learning: NDArray[np.bool_]) -> NDArray[np.float64]:
    counts = np.bincount(labels[learning], minlength=labels.max() + 1) + 0.5
    return np.log(counts / counts.sum())


def held_out_curve(
    presence: csc_array, labels: NDArray[np.intp], *, limit: int
) -> NDArray[np.float64]:
    """Give the bits a clip that the first 0, 1, 2... groups hold.

    The selection itself is cross-validated, so that a group picked by luck earns nothing.
    """
    fold_of = np.empty(len(labels), np.intp)
    fold_of[np.argsort(labels, kind="stable")] = np.arange(len(labels)) % FOLDS
    loss = np.zeros(limit + 1)
    for fold in range(FOLDS):
        held_out = fold_of == fold
        so_far = np.full(limit + 1, -log_prior(labels, ~held_out)[labels[held_out]].sum())
        steps = islice(select(presence, labels, ~held_out), limit)
        for count, (_, losses) in enumerate(steps, start=1):
            so_far[count:] = losses[held_out].sum()
        loss += so_far
    return (loss[0] - loss) / len(labels) / np.log(2)


def shares(presence: csc_array, labels: NDArray[np.intp]) -> NDArray[np.float64]:
    """Give each group's share of the information: what it adds to those picked before it."""
    everyone = np.ones(len(labels), bool)
    gains, loss = np.zeros(presence.shape[1]), -log_prior(labels, everyone)[labels].sum()
    for column, losses in select(presence, labels, everyone):
        gains[column], loss = max(loss - losses.sum(), 0), losses.sum()
    return gains / (gains.sum() or 1)

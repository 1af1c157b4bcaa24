"""CoDEX step 5: keep the few groups that hold most of the information about the label.

Plug-in mutual information saturates, since with enough groups every clip has a pattern of its own.
Here, information is how far a logistic model lowers the log loss on clips that it has not seen.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, hstack
from scipy.special import log_softmax, softmax

FOLDS = 5
RIDGE = 0.5
MIN_GAIN = 0.05  # Nats over the whole corpus. A step that gains less ends the selection.
TARGET_COVERAGE = 0.95


@dataclass(frozen=True)
class Pruning:
    kept: list[int]
    information: NDArray[np.float64]  # Bits a clip that the first 0, 1, 2... groups hold.


def prune(
    presence: csc_array, labels: NDArray[np.intp], *, gamma: float, limit: int, min_support: int
) -> Pruning:
    """Pick groups greedily until they hold `gamma` of the information that up to `limit` can.

    With two labels one group may hold it all, so then pick more until most clips have a concept.
    """
    information = information_curve(presence, labels, limit=limit)
    needed = max(int(np.argmax(information >= gamma * information.max())), 1)
    everyone = np.ones(len(labels), bool)
    kept = [column for column, _ in islice(_select(presence, labels, everyone), needed)]
    return Pruning(_cover(presence, kept, limit=limit, min_support=min_support), information)


def information_curve(
    presence: csc_array, labels: NDArray[np.intp], *, limit: int
) -> NDArray[np.float64]:
    """Cross-validate the selection itself, so that a group picked by luck earns nothing."""
    fold_of = np.empty(len(labels), np.intp)
    fold_of[np.argsort(labels, kind="stable")] = np.arange(len(labels)) % FOLDS
    loss = np.zeros(limit + 1)
    for fold in range(FOLDS):
        held_out = fold_of == fold
        truth = np.eye(labels.max() + 1)[labels[held_out]]
        loss_so_far = np.full(limit + 1, -(truth * _log_prior(labels, ~held_out)).sum())
        steps = islice(_select(presence, labels, ~held_out), limit)
        for count, (_, logits) in enumerate(steps, start=1):
            loss_so_far[count:] = -(truth * log_softmax(logits[held_out], axis=1)).sum()
        loss += loss_so_far
    return (loss[0] - loss) / len(labels) / np.log(2)


def _select(
    presence: csc_array, labels: NDArray[np.intp], learning: NDArray[np.bool_]
) -> Iterator[tuple[int, NDArray[np.float64]]]:
    """Fit a ridge logistic model on the `learning` clips, by greedy coordinate descent.

    Yield each group that enters, with every clip's logits just before the next one does.
    """
    columns = hstack([presence, np.ones((len(labels), 1))], format="csc")
    rows_of_columns = columns.T.astype(np.float64)
    truth = np.eye(labels.max() + 1)[labels]
    logits = np.tile(_log_prior(labels, learning), (len(labels), 1))
    weights = np.zeros((columns.shape[1], truth.shape[1]))
    entered = [columns.shape[1] - 1]  # The intercept.
    while True:
        p = softmax(logits, axis=1)
        gradient = rows_of_columns @ ((truth - p) * learning[:, None]) - RIDGE * weights
        curvature = rows_of_columns @ (p * (1 - p) * learning[:, None]) + RIDGE
        # Half a Newton step: the curvature leaves out that the labels compete.
        step = np.clip(gradient / curvature / 2, -1.5, 1.5)
        gains = (gradient * step).sum(axis=1)
        best = int(gains.argmax())
        finished = gains[best] < MIN_GAIN
        if (finished or best not in entered) and len(entered) > 1:
            yield entered[-1], logits
        if finished:
            return
        if best not in entered:
            entered.append(best)
        weights[best] += step[best]
        logits[columns.indices[columns.indptr[best] : columns.indptr[best + 1]]] += step[best]


def _log_prior(labels: NDArray[np.intp], learning: NDArray[np.bool_]) -> NDArray[np.float64]:
    counts = np.bincount(labels[learning], minlength=labels.max() + 1) + 0.5
    return np.log(counts / counts.sum())


def _cover(presence: csc_array, kept: list[int], *, limit: int, min_support: int) -> list[int]:
    kept = list(kept)
    while len(kept) < limit:
        bare = presence[:, kept].sum(axis=1) == 0
        newly_covered = presence.T @ bare.astype(np.float32)
        if bare.mean() <= 1 - TARGET_COVERAGE or newly_covered.max() < min_support:
            break
        kept.append(int(newly_covered.argmax()))
    return kept

"""CoDEX step 5: keep the few groups that hold most of the information about the label.

By default, information is how far a logistic model on the groups lowers the held-out log loss. The
paper's plug-in mutual information saturates: with enough groups, each clip has its own pattern.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, hstack
from scipy.special import log_softmax, xlogy

from vidcodex.params import ConceptParams

TARGET_COVERAGE = 0.97
FOLDS = 5
RIDGE = 0.5
MIN_GAIN = 0.05  # Nats over the whole corpus. A step that gains less ends the selection.
MAX_STEP = 1.5


@dataclass(frozen=True)
class Pruning:
    kept: list[int]
    curve: list[float]  # The bits a clip that the first 0, 1, 2... groups hold.


def prune(presence: csc_array, labels: NDArray[np.intp], params: ConceptParams) -> Pruning:
    """Pick groups greedily until they hold γ of the label information."""
    if params.method == "paper":
        return _prune_by_plug_in(presence, labels, params)
    curve = held_out_curve(presence, labels, limit=params.max_concepts)
    needed = max(int(np.argmax(curve >= params.gamma * curve.max())), 1)
    steps = select(presence, labels, np.ones(len(labels), bool))
    kept = [column for column, _ in islice(steps, needed)]
    return Pruning(_cover(presence, labels, kept, params), curve.tolist())


def _prune_by_plug_in(
    presence: csc_array, labels: NDArray[np.intp], params: ConceptParams
) -> Pruning:
    target = params.gamma * plug_in_information(presence, labels) - 1e-9
    kept, curve = [], [0.0]
    for column, bits in islice(select_by_plug_in(presence, labels), params.max_concepts):
        kept.append(column)
        curve.append(bits)
        if bits >= target:
            break
    return Pruning(kept, curve)


def support_needed(
    presence: csc_array, labels: NDArray[np.intp], sizes: NDArray[np.intp], min_support: int
) -> NDArray[np.intp]:
    """Give the clips that each group needs. `sizes` counts each label's explained clips.

    Three clips in five rarely agree, so the groups of so small a label need one fewer.
    """
    usual_labels = (presence.T @ np.eye(len(sizes))[labels]).argmax(axis=1)
    return (min_support - ((sizes < 2 * min_support) & (min_support > 2)))[usual_labels]


def _cover(
    presence: csc_array, labels: NDArray[np.intp], kept: list[int], params: ConceptParams
) -> list[int]:
    """Add groups until γ of TARGET_COVERAGE of each label's clips hold one.

    With two labels, one concept may hold all the information, yet users want each defect named.
    """
    kept, needed = (
        list(kept),
        support_needed(presence, labels, np.bincount(labels), params.min_support),
    )
    while len(kept) < params.max_concepts:
        bare = presence[:, kept].sum(axis=1) == 0
        covered = 1 - np.bincount(labels, bare) / np.bincount(labels)
        wanting = bare & (covered < params.gamma * TARGET_COVERAGE)[labels]
        newly_covered = presence.T @ wanting.astype(np.float32)
        newly_covered[newly_covered < needed] = 0
        if not newly_covered.any():
            break
        kept.append(int(newly_covered.argmax()))
    return kept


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
    width = width or int(labels.max()) + 1
    return np.bincount(cells * width + labels, minlength=(cells.max() + 1) * width).reshape(
        -1, width
    )


def _entropy(counts: NDArray[np.intp]) -> NDArray[np.float64]:
    """Give the entropy of each row of counts, in nats, times the row's total."""
    total = counts.sum(axis=-1)
    return xlogy(total, total) - xlogy(counts, counts).sum(axis=-1)

"""Measures, as fractions from 0 to 1. One that the clips do not define is None."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from vidcodex.scoring.decision import Classifier, Decisions, Floats, strongest

Measures = dict[str, float | None]


@dataclass(frozen=True)
class Truth:
    """What people said about some clips."""

    labels: NDArray[np.intp]  # [clips]
    concepts: NDArray[np.bool_]  # [clips, concepts]
    explained: NDArray[np.bool_]  # [clips], false where nobody explained the clip


def measure_model(decisions: Decisions, classifier: Classifier, truth: Truth) -> Measures:
    from_shown_alone = classifier.run(decisions.concepts * decisions.shown)[0].argmax(axis=1)
    return {
        **measure_labels(decisions.labels, truth.labels),
        **measure_concepts(decisions.concepts, decisions.shown, truth),
        "shown_accuracy": float((from_shown_alone == truth.labels).mean()),
        "explained": float(decisions.shown.any(axis=1).mean()),
    }


def measure_label_only(
    label_probabilities: Floats, rates: Floats, shown_counts: NDArray[np.intp], truth: Truth
) -> Measures:
    """Measure concepts guessed from the label alone, given each label's concept `rates`."""
    shown = strongest(rates[label_probabilities.argmax(axis=1)], shown_counts)
    return measure_concepts(label_probabilities @ rates, shown, truth)


def measure_labels(predicted: NDArray[np.intp], labels: NDArray[np.intp]) -> Measures:
    counts = confusion(predicted, labels, max(predicted.max(), labels.max()) + 1)
    mentions = counts.sum(axis=0) + counts.sum(axis=1)
    f1 = 2 * counts.diagonal()[mentions > 0] / mentions[mentions > 0]
    return {"accuracy": float((predicted == labels).mean()), "macro_f1": float(f1.mean())}


def measure_concepts(scores: Floats, shown: NDArray[np.bool_], truth: Truth) -> Measures:
    aucs = concept_aucs(scores, truth)
    judged = shown & truth.concepts.any(axis=1, keepdims=True)
    return {
        "concept_auc": None if np.isnan(aucs).all() else float(np.nanmean(aucs)),
        "shown_precision": float(truth.concepts[judged].mean()) if judged.any() else None,
    }


def concept_aucs(scores: Floats, truth: Truth) -> NDArray[np.float64]:
    """Give each concept's ROC AUC over the explained clips, or NaN if all or none hold it."""
    held = truth.concepts[truth.explained]
    positives = held.sum(axis=0)
    pairs = positives * (len(held) - positives)
    rank_sums = (rankdata(scores[truth.explained], axis=0).astype(float) * held).sum(axis=0)
    return (rank_sums - positives * (positives + 1) / 2) / np.where(pairs > 0, pairs, np.nan)


def confusion(predicted: NDArray[np.intp], labels: NDArray[np.intp], size: int) -> NDArray[np.intp]:
    """Count clips by [true label, predicted label]."""
    return np.bincount(labels * size + predicted, minlength=size * size).reshape(size, size)


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """Give the 95% interval of a share of `count` clips."""
    z = 1.96
    centre = share + z**2 / (2 * count)
    radius = z * (share * (1 - share) / count + z**2 / (4 * count**2)) ** 0.5
    return (centre - radius) / (1 + z**2 / count), (centre + radius) / (1 + z**2 / count)

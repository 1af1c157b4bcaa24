"""Measures, as fractions from 0 to 1. One that the clips do not define is None."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidcodex.scoring.decision import Classifier, Decisions, Floats, decide, softmax, strongest
from vidcodex.stats import column_aucs

CLIPS_PER_BIN, MAX_BINS = 30, 10

Measures = dict[str, float | None]


@dataclass(frozen=True)
class Truth:
    """What people said about some clips."""

    labels: NDArray[np.intp]  # [clips]
    concepts: NDArray[np.bool_]  # [clips, concepts]
    known: NDArray[np.bool_]  # [clips], false where nothing is known of the concepts


def measure_model(decisions: Decisions, classifier: Classifier, truth: Truth) -> Measures:
    confidence, accuracy = reliability(decisions, truth.labels)
    explained = decisions.shown.any(axis=1)
    shown_accuracy = shown_agreement = None
    if len(classifier.usual):
        from_shown_alone = decide(decisions.concepts * decisions.shown_present, classifier).labels
        shown_accuracy = float((from_shown_alone == truth.labels).mean())
        if explained.any():
            shown_agreement = float((from_shown_alone == decisions.labels)[explained].mean())
    return {
        **measure_labels(decisions.labels, truth.labels),
        **measure_concepts(decisions.concepts, decisions.shown_present, truth),
        "shown_accuracy": shown_accuracy,
        "shown_agreement": shown_agreement,
        "shown_detail": shown_detail(decisions.shown_present, classifier.rates, truth),
        "explained": float(explained.mean()),
        "calibration_error": float(np.abs(confidence - accuracy).mean()),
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
    if not scores.size:
        return {"concept_auc": None, "shown_precision": None}
    aucs = concept_aucs(scores, truth)
    judged = shown & truth.concepts.any(axis=1, keepdims=True)
    return {
        "concept_auc": None if np.isnan(aucs).all() else float(np.nanmean(aucs)),
        "shown_precision": float(truth.concepts[judged].mean()) if judged.any() else None,
    }


def shown_detail(shown: NDArray[np.bool_], rates: Floats, truth: Truth) -> float | None:
    """Like precision, but a true concept earns only the share of its label's clips that lack it.

    So one that always comes with the label earns nothing, and nor does a clip with none shown.
    """
    if not shown.size or not truth.known.any():
        return None
    earned = ((shown & truth.concepts) * (1 - rates[truth.labels])).sum(axis=1)
    return float((earned / np.maximum(shown.sum(axis=1), 1))[truth.known].mean())


def concept_aucs(scores: Floats, truth: Truth) -> NDArray[np.float64]:
    """Give each concept's ROC AUC over the known clips, or NaN if all or none hold it."""
    return column_aucs(scores[truth.known], truth.concepts[truth.known])


def confusion(predicted: NDArray[np.intp], labels: NDArray[np.intp], size: int) -> NDArray[np.intp]:
    """Count clips by [true label, predicted label]."""
    return np.bincount(labels * size + predicted, minlength=size * size).reshape(size, size)


def reliability(decisions: Decisions, labels: NDArray[np.intp]) -> NDArray[np.float64]:
    """Give [2, bins]: the mean confidence and the accuracy, in bins of equally many clips."""
    confidence, right = softmax(decisions.logits).max(axis=1), decisions.labels == labels
    bins = np.array_split(confidence.argsort(), np.clip(len(labels) // CLIPS_PER_BIN, 1, MAX_BINS))
    return np.array([[values[clips].mean() for clips in bins] for values in (confidence, right)])

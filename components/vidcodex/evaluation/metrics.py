"""Metrics, as fractions from 0 to 1. One that the clips do not define is None."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from vidcodex.scoring.decision import Classifier, Decisions, Floats, decide, softmax, strongest
from vidcodex.utils.stats import column_aucs, wilson_interval

if TYPE_CHECKING:
    from vidcodex.model.corpus import Examples

CLIPS_PER_BIN, MAX_BINS = 30, 10
MIN_JUDGED_CLIPS = 30
# People leave things out, so even true reasons are not always borne out.
GOOD_PRECISION, FAIR_PRECISION = 0.7, 0.6
MIN_CLIPS_A_CONCEPT = 3  # On either side. With fewer, its AUC is chance.

Metrics = dict[str, float | None]
FORMAT = 1


@dataclass(frozen=True)
class Truth:
    """What people said about some clips."""

    labels: NDArray[np.intp]  # [clips]
    concepts: NDArray[np.bool_]  # [clips, concepts]
    known: NDArray[np.bool_]  # [clips], false where nothing is known of the concepts
    borne_out: NDArray[np.bool_]  # [clips, concepts], true where their words imply a shown name
    # [clips]. The others that are known are of a label that nobody explains, such as "normal".
    explained: NDArray[np.bool_]

    @classmethod
    def of_mentions(cls, examples: Examples) -> Truth:
        """Take the concepts' own phrases for all that bears them out, which costs nothing."""
        held = examples.mentions > 0
        return cls(examples.labels, held, examples.known, held, examples.known)


def model_metrics(decisions: Decisions, classifier: Classifier, truth: Truth) -> Metrics:
    confidence, accuracy = reliability(decisions, truth.labels)
    explained = decisions.shown.any(axis=1)
    shown_accuracy = shown_agreement = None
    if len(classifier.prior):
        from_shown_alone = decide(decisions.concepts * decisions.shown_present, classifier).labels
        shown_accuracy = float((from_shown_alone == truth.labels).mean())
        if explained.any():
            shown_agreement = float((from_shown_alone == decisions.labels)[explained].mean())
    return {
        **label_metrics(decisions.labels, truth.labels),
        **concept_metrics(decisions.concepts, decisions.shown_present, truth),
        "shown_accuracy": shown_accuracy,
        "shown_agreement": shown_agreement,
        "shown_detail": shown_detail(decisions.shown_present, classifier.rates, truth),
        **reason_metrics(decisions.shown_present, truth),
        "explained": float(explained.mean()),
        "calibration_error": float(np.abs(confidence - accuracy).mean()),
    }


def mean_metrics(
    folds: Sequence[Mapping[str, float | None]], clips: Sequence[int]
) -> dict[str, float]:
    """Average each metric over the folds that define it, weighted by their `clips`."""
    terms: dict[str, list[tuple[float, int]]] = {}
    for metrics, weight in zip(folds, clips, strict=True):
        for name, value in metrics.items():
            if value is not None:
                terms.setdefault(name, []).append((value, weight))
    return {name: fmean(*zip(*pairs, strict=True)) for name, pairs in terms.items()}


def label_only_reasons(decisions: Decisions, rates: Floats) -> NDArray[np.bool_]:
    """Show the predicted label's commonest concepts, as many for each clip as the model does."""
    usual = rates[decisions.labels, : decisions.shown.shape[1]]
    return strongest(usual, decisions.shown_present.sum(axis=1))


def label_metrics(predicted: NDArray[np.intp], labels: NDArray[np.intp]) -> Metrics:
    counts = confusion(predicted, labels, int(max(predicted.max(), labels.max())) + 1)
    mentions = counts.sum(axis=0) + counts.sum(axis=1)
    f1 = 2 * counts.diagonal()[mentions > 0] / mentions[mentions > 0]
    return {"accuracy": float((predicted == labels).mean()), "macro_f1": float(f1.mean())}


def concept_metrics(scores: Floats, shown: NDArray[np.bool_], truth: Truth) -> Metrics:
    if not scores.size:
        return {"concept_auc": None, "shown_precision": None}
    aucs = concept_aucs(scores, truth)
    judged = shown & truth.known[:, None]
    return {
        "concept_auc": None if np.isnan(aucs).all() else float(np.nanmean(aucs)),
        "shown_precision": float(truth.borne_out[judged].mean())
        if shown[truth.explained].any()
        else None,
    }


def reason_metrics(shown: NDArray[np.bool_], truth: Truth) -> Metrics:
    """Give the share of clips with a reason that is borne out, and the balance of such reasons.

    To the balance, a clip adds 1 if all its reasons are borne out, -1 if none is, and 0 if it has
    none. So a reason is worth showing just when it is likelier right than wrong.
    """
    if not truth.explained.any():
        return {"reasoned": None, "reason_balance": None}
    counts, right = shown.sum(axis=1), (shown & truth.borne_out[:, : shown.shape[1]]).sum(axis=1)
    balance = (2 * right - counts) / np.maximum(counts, 1)
    return {
        "reasoned": float((right > 0)[truth.explained].mean()),
        "reason_balance": float(balance[truth.known].mean()),
    }


def judge_reasons(shown: NDArray[np.bool_], truth: Truth) -> dict[str, Any]:
    """Give the verdict on the reasons, with their precision, its 95% interval, and its clips.

    A clip's reasons stand or fall together, so the interval counts clips and not reasons. A reason
    for a clip of a label that nobody explains counts as wrong, but is no ground for a verdict.
    """
    judged = shown & truth.known[:, None]
    if not (clips := int(shown[truth.explained].any(axis=1).sum())):
        return {"verdict": "unknown", "precision": None, "low": None, "high": None, "clips": 0}
    precision = float(truth.borne_out[judged].mean())
    low, high = np.clip(wilson_interval(precision, clips), 0, 1).tolist()
    verdict = "unknown"
    if clips >= MIN_JUDGED_CLIPS and precision >= GOOD_PRECISION and low >= FAIR_PRECISION:
        verdict = "good"
    elif clips >= MIN_JUDGED_CLIPS and (precision < FAIR_PRECISION or high < GOOD_PRECISION):
        verdict = "poor"
    return {"verdict": verdict, "precision": precision, "low": low, "high": high, "clips": clips}


def shown_detail(shown: NDArray[np.bool_], rates: Floats, truth: Truth) -> float | None:
    """Like precision, but a true concept earns only the share of its label's clips that lack it.

    So one that always comes with the label earns nothing, and nor does a clip with none shown.
    """
    if not shown.size or not truth.known.any():
        return None
    earned = ((shown & truth.borne_out) * (1 - rates[truth.labels])).sum(axis=1)
    return float((earned / np.maximum(shown.sum(axis=1), 1))[truth.known].mean())


def concept_aucs(scores: Floats, truth: Truth) -> NDArray[np.float64]:
    """Give each concept's ROC AUC over the known clips, or NaN if too few hold or lack it."""
    held = truth.concepts[truth.known]
    fewest = np.minimum(held.sum(axis=0), (~held).sum(axis=0))
    return np.where(fewest >= MIN_CLIPS_A_CONCEPT, column_aucs(scores[truth.known], held), np.nan)


def confusion(predicted: NDArray[np.intp], labels: NDArray[np.intp], size: int) -> NDArray[np.intp]:
    """Count clips by [true label, predicted label]."""
    return np.bincount(labels * size + predicted, minlength=size * size).reshape(size, size)


def reliability(decisions: Decisions, labels: NDArray[np.intp]) -> NDArray[np.float64]:
    """Give [2, bins]: the mean confidence and the accuracy, in bins of equally many clips."""
    confidence, right = softmax(decisions.logits).max(axis=1), decisions.labels == labels
    bins = np.array_split(confidence.argsort(), np.clip(len(labels) // CLIPS_PER_BIN, 1, MAX_BINS))
    return np.array([[values[clips].mean() for clips in bins] for values in (confidence, right)])


@dataclass(frozen=True)
class Assessment:
    """A model beside its baselines, on the same clips."""

    truth: Truth
    classifier: Classifier
    decisions: Decisions
    black_box: Floats  # [clips, labels] probabilities
    shuffled_concepts: NDArray[np.intp]  # [clips] labels
    rates: Floats  # [labels, concepts], in training

    @property
    def answers(self) -> dict[str, NDArray[np.intp]]:
        """Give the labels that the model and each baseline answer.

        The majority label is the best constant answer on these very clips.
        """
        labels = self.truth.labels
        return {
            "model": self.decisions.labels,
            "black_box": self.black_box.argmax(axis=1),
            "shuffled_concepts": self.shuffled_concepts,
            "majority_label": np.full_like(labels, np.bincount(labels).argmax()),
        }

    @property
    def right(self) -> dict[str, NDArray[np.bool_]]:
        return {name: labels == self.truth.labels for name, labels in self.answers.items()}

    @property
    def confusion(self) -> NDArray[np.intp]:
        return confusion(self.decisions.labels, self.truth.labels, len(self.rates))

    @property
    def concept_aucs(self) -> NDArray[np.float64]:
        concepts = self.decisions.concepts
        return concept_aucs(concepts, self.truth) if concepts.size else np.zeros(0)

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """Give what reports/metrics.json holds."""
        truth, guessed = self.truth, label_only_reasons(self.decisions, self.rates)
        return {
            "format": FORMAT,
            "concepts": len(self.classifier.prior),
            "test_clips": len(truth.labels),
            **{name: label_metrics(labels, truth.labels) for name, labels in self.answers.items()},
            "model": model_metrics(self.decisions, self.classifier, truth),
            "label_only": concept_metrics(self.black_box @ self.classifier.rates, guessed, truth),
            "reasons": judge_reasons(self.decisions.shown_present, truth),
        }

"""One trial: group and prune with a recipe, train a network, and take its objective."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from vidcodex.concepts.discovery import Visibility, choose, find_candidates
from vidcodex.concepts.edits import Edits
from vidcodex.concepts.phrases import Phrases
from vidcodex.concepts.vocabulary import ConceptMatrix
from vidcodex.evaluation.metrics import Metrics, Truth, mean_metrics, model_metrics
from vidcodex.model.corpus import Corpus
from vidcodex.model.network import Network
from vidcodex.model.validation import calibrated_decisions
from vidcodex.params import ConceptParams, Recipe
from vidcodex.scoring.decision import Classifier, Decisions
from vidcodex.utils.stats import rows_of

FLOOR = 0.02  # Where the data holds one term at 0, the others still count.
COST_OF_DOUBLING = 0.01  # The share of the objective that twice the concepts cost.
PARTS = 20


@dataclass(frozen=True)
class TrialInputs:
    """What all trials share."""

    folds: list[tuple[Corpus, Visibility]]
    phrases: Phrases
    edits: Edits

    def concepts(self, params: ConceptParams) -> list[ConceptMatrix]:
        """Give each fold's own vocabulary, since discovery reads labels."""
        found = []
        for fold, visibility in self.folds:
            candidates = find_candidates(self.phrases, fold.clips, params, self.edits)
            kept = choose(candidates, params, visibility).kept
            found.append(candidates.for_training(kept, self.phrases))
        return found


@dataclass(frozen=True)
class FoldResult:
    clips: int
    metrics: Metrics
    jackknife: list[float]


class TrialEvaluator:
    """The clips of a fold that a network learns from, and those that it is measured on."""

    def __init__(self, fold: Corpus, concepts: ConceptMatrix, recipe: Recipe) -> None:
        self._recipe = recipe
        self.training = fold.examples("train", concepts)
        self._validation = held = fold.examples("val", concepts)
        self._truth = Truth.of_mentions(held)
        self._units = fold.clips["unit"].iloc[fold.rows("val")]

    def evaluate(self, network: Network, *, with_jackknife: bool = True) -> FoldResult:
        """Name the metrics so that MLflow, which sorts them, plots the objective first."""
        decisions, classifier = calibrated_decisions(
            network, self.training, self._validation, self._recipe
        )
        metrics, size = model_metrics(decisions, classifier, self._truth), len(classifier.prior)
        named = {f"val_{name}": value for name, value in metrics.items()}
        return FoldResult(
            len(self._units),
            {"objective": objective(metrics, size), **named, "vocabulary_size": size},
            jackknife(decisions, classifier, self._truth, self._units) if with_jackknife else [],
        )


def pool(folds: list[FoldResult]) -> tuple[dict[str, float], list[float]]:
    """Give the mean metrics, and the mean objective without each part of any fold's clips."""
    clips = [fold.clips for fold in folds]
    metrics = mean_metrics([fold.metrics for fold in folds], clips)
    return metrics, [
        metrics["objective"]
        + (without - (fold.metrics["objective"] or 0)) * fold.clips / sum(clips)
        for fold in folds
        for without in fold.jackknife
    ]


def objective(metrics: Metrics, concepts: int) -> float:
    """Give a geometric mean, so that no term can be given up for the others.

    Accuracy alone would choose the model that leaks most. Precision alone would choose one that
    says next to nothing, and `reasoned` one that says everything. Concepts so broad that they
    always hold have no AUC.
    """
    auc = metrics["concept_auc"]
    terms = [metrics["macro_f1"]]
    if concepts:
        terms += [metrics["shown_precision"], metrics["reasoned"], auc and 2 * auc - 1]
    mean = math.prod(max(term or 0, FLOOR) for term in terms) ** (1 / len(terms))
    return mean * (1 - COST_OF_DOUBLING) ** math.log2(max(concepts, 1))


def jackknife(
    decisions: Decisions, classifier: Classifier, truth: Truth, units: pd.Series
) -> list[float]:
    """Give the objective without each of several parts of the clips. No unit is divided."""
    parts = pd.factorize(units, sort=True)[0] % PARTS
    rests = (np.flatnonzero(parts != part) for part in np.unique(parts) if parts.any())
    return [
        objective(
            model_metrics(rows_of(decisions, rest), classifier, rows_of(truth, rest)),
            len(classifier.prior),
        )
        for rest in rests
    ]

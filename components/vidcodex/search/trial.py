"""One trial: group and prune with a recipe, train a network, and take its objective."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from vidcodex.concepts.discovery import Visibility, choose, find_candidates
from vidcodex.concepts.edits import Edits
from vidcodex.concepts.phrases import Phrases
from vidcodex.evaluation.metrics import Metrics, Truth, model_metrics
from vidcodex.model.calibration import calibrated_decisions
from vidcodex.model.corpus import Corpus
from vidcodex.model.network import Network
from vidcodex.params import ConceptParams
from vidcodex.scoring.decision import Classifier, Decisions, Floats
from vidcodex.utils.files import value_hash
from vidcodex.utils.stats import rows_of

FLOOR = 0.02  # Where the data holds one term at 0, the others still count.
COST_OF_DOUBLING = 0.01  # The share of the objective that twice the concepts cost.
PARTS = 20


@dataclass(frozen=True)
class TrialInputs:
    """What all trials share."""

    corpus: Corpus
    phrases: Phrases
    edits: Edits
    visibility: Visibility

    def mentions(self, params: ConceptParams) -> csc_array:
        """Give the vocabulary, as [clips, concepts]."""
        candidates = find_candidates(self.phrases, self.corpus.clips, params, self.edits)
        return candidates.mentions[:, choose(candidates, params, self.visibility).kept]


class TrialEvaluator:
    """The clips that a network learns one vocabulary from, and those that it is measured on."""

    def __init__(self, corpus: Corpus, mentions: Floats) -> None:
        self.training = corpus.examples("train", mentions)
        self._validation = held = corpus.examples("val", mentions)
        self._truth = Truth(held.labels, held.mentions > 0, held.known)
        self._groups = corpus.clips["group"].iloc[corpus.rows("val")]

    def metrics(self, network: Network) -> dict[str, float]:
        """Name them so that MLflow, which sorts them, plots the objective first."""
        decisions, classifier = calibrated_decisions(network, self.training, self._validation)
        metrics, size = model_metrics(decisions, classifier, self._truth), len(classifier.prior)
        named = {f"val_{name}": value for name, value in metrics.items() if value is not None}
        return {"objective": objective(metrics, size), **named, "vocabulary_size": size}

    def jackknife(self, network: Network) -> list[float]:
        decided = calibrated_decisions(network, self.training, self._validation)
        return jackknife(*decided, self._truth, self._groups)


def objective(metrics: Metrics, concepts: int) -> float:
    """Give a geometric mean, so that no term can be given up for the others.

    Accuracy alone would choose the model that leaks most. Precision would choose concepts so broad
    that they always hold, and those have no `shown_detail`.
    """
    auc = metrics["concept_auc"]
    terms = [metrics["macro_f1"]]
    if concepts:
        terms += [metrics["shown_accuracy"], metrics["shown_detail"], auc and 2 * auc - 1]
    mean = math.prod(max(term or 0, FLOOR) for term in terms) ** (1 / len(terms))
    return mean * (1 - COST_OF_DOUBLING) ** math.log2(max(concepts, 1))


def jackknife(
    decisions: Decisions, classifier: Classifier, truth: Truth, groups: pd.Series
) -> list[float]:
    """Give the objective without each of several parts of the clips. Groups stay together."""
    order = np.argsort(groups.map(value_hash).to_numpy(), kind="stable")
    if len(order) < 2:
        return []
    rests = (np.setdiff1d(order, part) for part in np.array_split(order, min(PARTS, len(order))))
    return [
        objective(
            model_metrics(rows_of(decisions, rest), classifier, rows_of(truth, rest)),
            len(classifier.prior),
        )
        for rest in rests
    ]

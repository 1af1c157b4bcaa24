"""What the search maximises, and how much it depends on the choice of validation clips."""

import math

import numpy as np
import pandas as pd

from vidcodex.evaluation.metrics import Metrics, Truth, model_metrics
from vidcodex.scoring.decision import Classifier, Decisions
from vidcodex.utils.files import value_hash
from vidcodex.utils.stats import rows_of

FLOOR = 0.02  # Where the data holds one term at 0, the others still count.
COST_OF_DOUBLING = 0.01  # The share of the objective that twice the concepts cost.
PARTS = 20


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

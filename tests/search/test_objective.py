import numpy as np
import pytest

from helpers import linear_classifier
from vidcodex.evaluation.metrics import Truth, model_metrics
from vidcodex.scoring.decision import Classifier, decide
from vidcodex.search.trial import objective

LABELS = np.arange(400) % 2
KINDS = np.arange(400) % 8  # Each label has four kinds of reason.


def objective_of(held, weights, mistaken=0):
    """Score a model that sees the concepts of each clip, but of the next for the `mistaken`."""
    seen = np.where(np.arange(400)[:, None] < mistaken, np.roll(held, 1, axis=0), held)
    rates = np.array([held[label == LABELS].mean(axis=0) for label in (0, 1)])
    plain = linear_classifier(weights, [0, 0])
    classifier = Classifier(plain.run, plain.prior, rates)
    truth = Truth(LABELS, held > 0, np.ones(400, bool))
    return objective(model_metrics(decide(seen, classifier), classifier, truth), held.shape[1])


def test_flawless_catch_alls_lose_to_particular_concepts_that_are_often_misread():
    particular = objective_of(np.eye(8)[KINDS], np.tile(5 * np.eye(2), 4), mistaken=100)
    assert objective_of(np.eye(2)[LABELS], 5 * np.eye(2)) < 0.6 * particular


def test_a_perfect_model_scores_what_its_reasons_add_to_the_label():
    expected = 0.75**0.25 * 0.99**3  # A kind is missing from three in four of its label's clips.
    assert objective_of(np.eye(8)[KINDS], np.tile(5 * np.eye(2), 4)) == pytest.approx(expected)


def test_accuracy_still_counts_where_every_explanation_of_a_label_is_the_same():
    held, weights = np.eye(2)[LABELS], 5 * np.eye(2)
    assert objective_of(held, weights) > objective_of(held, weights, mistaken=40) > 0

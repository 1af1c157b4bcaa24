import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

from helpers import linear_classifier
from vidcodex.evaluation.metrics import (
    Truth,
    concept_metrics,
    label_metrics,
    label_only_metrics,
    model_metrics,
)
from vidcodex.scoring.decision import decide

generators = st.integers(0, 10_000).map(np.random.default_rng)


@given(generators)
def test_label_measures_match_scikit_learn(rng):
    predicted, labels = rng.integers(6, size=(2, 12))
    assert label_metrics(predicted, labels) == pytest.approx(
        {
            "accuracy": accuracy_score(labels, predicted),
            "macro_f1": f1_score(labels, predicted, average="macro"),
        }
    )


@given(generators)
def test_concept_auc_matches_scikit_learn_on_explained_clips_and_varying_concepts(rng):
    held, scores = rng.random((30, 4)) < 0.4, rng.random((30, 4)).round(1)
    held[:2, :3], held[:, 3] = [[True], [False]], False
    truth = Truth(np.zeros(30, int), held, known=np.arange(30) < 25)
    expected = roc_auc_score(held[:25, :3], scores[:25, :3])
    assert concept_metrics(scores, held, truth)["concept_auc"] == pytest.approx(expected)


def test_shown_precision_skips_clips_whose_text_holds_no_concept():
    truth = Truth(np.zeros(3, int), np.array([[1, 0], [1, 1], [0, 0]], bool), np.ones(3, bool))
    shown = np.array([[1, 1], [0, 1], [1, 1]], bool)
    assert concept_metrics(np.zeros((3, 2)), shown, truth)["shown_precision"] == 2 / 3


def test_shown_accuracy_falls_when_hidden_concepts_decide():
    # Five concepts of weight 1 beat a base of 4, but the three that are shown do not.
    classifier = linear_classifier([[0] * 5, [1] * 5], [4, 0])
    truth = Truth(np.array([1]), np.ones((1, 5), bool), np.ones(1, bool))
    metrics = model_metrics(decide(np.ones((1, 5)), classifier), classifier, truth)
    assert (metrics["accuracy"], metrics["shown_accuracy"], metrics["explained"]) == (1, 0, 1)


def test_label_only_shows_as_many_of_the_labels_commonest_concepts_as_the_model():
    rates = np.array([[0.9, 0.5, 0.1], [0.1, 0.2, 0.8]])
    truth = Truth(np.array([0, 1]), np.array([[1, 0, 0], [0, 0, 1]], bool), np.ones(2, bool))
    metrics = label_only_metrics(np.eye(2), rates, np.array([2, 1]), truth)
    assert metrics == {"concept_auc": 1, "shown_precision": 2 / 3}


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    classifier = linear_classifier([[np.log(9)], [0]], [0, 0])  # Always 90% sure.
    truth = Truth(np.arange(20) % 2, np.ones((20, 1), bool), np.ones(20, bool))
    metrics = model_metrics(decide(np.ones((20, 1)), classifier), classifier, truth)
    assert metrics["calibration_error"] == pytest.approx(0.4)

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

from helpers import linear_classifier
from vidcodex.evaluation.metrics import (
    Truth,
    concept_metrics,
    judge_reasons,
    label_metrics,
    label_only_reasons,
    model_metrics,
    reason_metrics,
)
from vidcodex.scoring.decision import decide

generators = st.integers(0, 10_000).map(np.random.default_rng)


def truth_of(held, labels=None, known=None):
    held = np.array(held, bool)
    labels = np.zeros(len(held), int) if labels is None else labels
    known = np.ones(len(held), bool) if known is None else known
    return Truth(labels, held, known, held, known)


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
def test_concept_auc_matches_scikit_learn_on_explained_clips_and_concepts_with_three_of_them(rng):
    held, scores = rng.random((30, 4)) < 0.4, rng.random((30, 4)).round(1)
    held[:6, :3], held[:, 3] = np.repeat([[True], [False]], 3, axis=0), np.arange(30) < 2
    truth = truth_of(held, known=np.arange(30) < 25)
    expected = roc_auc_score(held[:25, :3], scores[:25, :3])
    assert concept_metrics(scores, held, truth)["concept_auc"] == pytest.approx(expected)


def test_reasons_are_judged_on_every_explained_clip_even_one_that_holds_no_concept():
    truth = truth_of([[1, 0], [1, 1], [0, 0], [0, 0], [1, 0]], known=np.arange(5) != 3)
    shown = np.array([[1, 1], [0, 1], [1, 1], [1, 1], [0, 0]], bool)
    assert concept_metrics(np.zeros((5, 2)), shown, truth)["shown_precision"] == 2 / 5
    assert reason_metrics(shown, truth) == {"reasoned": 2 / 4, "reason_balance": (0 + 1 - 1) / 4}


@pytest.mark.parametrize(
    ("right", "clips", "verdict"),
    [
        (80, 100, "good"),
        (40, 100, "poor"),
        (65, 100, "unknown"),
        (22, 30, "unknown"),
        (29, 29, "unknown"),
        (0, 9, "unknown"),
    ],
)
def test_the_verdict_needs_precision_and_enough_clips(right, clips, verdict):
    found = judge_reasons(np.ones((clips, 1), bool), truth_of(np.arange(clips)[:, None] < right))
    assert (found["verdict"], found["precision"], found["clips"]) == (verdict, right / clips, clips)
    expected = binomtest(right, clips).proportion_ci(method="wilson")
    assert (found["low"], found["high"]) == pytest.approx(expected, abs=1e-3)


def test_a_label_that_nobody_explains_counts_against_reasons_and_is_nobodys_word():
    holds, shown = np.arange(200)[:, None] < 40, np.arange(200)[:, None] < 50  # 10 false alarms.
    truth = replace(truth_of(holds), explained=holds[:, 0])
    assert reason_metrics(shown, truth)["reasoned"] == 1
    assert [judge_reasons(shown, truth)[name] for name in ("precision", "clips")] == [0.8, 40]
    unexplained = replace(truth, explained=np.zeros(200, bool), known=~holds[:, 0])
    assert judge_reasons(shown, unexplained)["precision"] is None
    assert reason_metrics(shown, unexplained)["reasoned"] is None


def test_three_reasons_for_one_clip_count_as_one_clip():
    held = np.ones((20, 3), bool)
    once, thrice = (judge_reasons(held[:, :n], truth_of(held[:, :n])) for n in (1, 3))
    assert once == thrice


def test_shown_accuracy_falls_when_hidden_concepts_decide():
    # Five concepts of weight 1 beat a base of 4, but the three that are shown do not.
    classifier = linear_classifier([[0] * 5, [1] * 5], [4, 0])
    truth = truth_of(np.ones((1, 5)), np.array([1]))
    metrics = model_metrics(decide(np.ones((1, 5)), classifier), classifier, truth)
    assert (metrics["accuracy"], metrics["shown_accuracy"], metrics["explained"]) == (1, 0, 1)


def test_label_only_shows_as_many_of_the_labels_commonest_concepts_as_the_model():
    rates = np.array([[0.9, 0.5, 0.1], [0.1, 0.2, 0.8]])
    classifier = linear_classifier([[0, 2, 2], [3, 0, 0]], [0, 0])
    decisions = decide(np.array([[0.0, 1, 1], [1, 0, 0]]), classifier)
    assert label_only_reasons(decisions, rates).astype(int).tolist() == [[1, 1, 0], [0, 0, 1]]


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    classifier = linear_classifier([[np.log(9)], [0]], [0, 0])  # Always 90% sure.
    truth = truth_of(np.ones((20, 1)), np.arange(20) % 2)
    metrics = model_metrics(decide(np.ones((20, 1)), classifier), classifier, truth)
    assert metrics["calibration_error"] == pytest.approx(0.4)

import numpy as np
import pandas as pd
import pytest

from helpers import linear_classifier
from vidcodex.evaluation.metrics import Truth, model_metrics
from vidcodex.scoring.decision import Classifier, decide
from vidcodex.search.trial import FoldResult, jackknife, objective, pool

LABELS = np.arange(400) % 2
ALL = np.ones(400, bool)
KINDS = np.arange(400) % 8  # Each label has four kinds of reason.


def objective_of(held, weights, mistaken=0):
    """Score a model that sees the concepts of each clip, but of the next for the `mistaken`."""
    seen = np.where(np.arange(400)[:, None] < mistaken, np.roll(held, 1, axis=0), held)
    rates = np.array([held[label == LABELS].mean(axis=0) for label in (0, 1)])
    plain = linear_classifier(weights, [0, 0])
    classifier = Classifier(plain.run, plain.prior, rates)
    truth = Truth(LABELS, held > 0, ALL, held > 0, ALL)
    return objective(model_metrics(decide(seen, classifier), classifier, truth), held.shape[1])


def test_a_perfect_model_loses_only_the_cost_of_its_vocabulary():
    assert objective_of(np.eye(8)[KINDS], np.tile(5 * np.eye(2), 4)) == pytest.approx(0.99**3)


def test_true_reasons_for_fewer_clips_beat_false_ones_for_all_and_silence_loses():
    def score(precision, reasoned):
        rest = {"macro_f1": 0.8, "concept_auc": 0.9}
        return objective(rest | {"shown_precision": precision, "reasoned": reasoned}, 60)

    assert score(0.8, 0.5) > score(0.35, 0.55) > score(1.0, 0.05) > score(None, 0)


def test_accuracy_still_counts_where_every_explanation_of_a_label_is_the_same():
    held, weights = np.eye(2)[LABELS], 5 * np.eye(2)
    assert objective_of(held, weights) > objective_of(held, weights, mistaken=40) > 0


def test_the_jackknife_leaves_out_whole_groups():
    held, classifier = np.eye(2)[LABELS], linear_classifier(5 * np.eye(2), [0, 0])
    units = pd.Series(np.arange(400) // 100)
    seen = np.where((units == 3).to_numpy()[:, None], 1 - held, held)  # One group is all wrong.
    truth = Truth(LABELS, held > 0, ALL, held > 0, ALL)
    *others, without_it = jackknife(decide(seen, classifier), classifier, truth, units)
    assert others == [others[0]] * 3
    assert without_it == pytest.approx(0.99)  # All is right, with two concepts.


def test_folds_count_by_their_clips():
    folds = [
        FoldResult(30, {"objective": 0.4, "auc": None}, [0.2, 0.6]),
        FoldResult(10, {"objective": 0.8, "auc": 0.9}, [0.4]),
    ]
    metrics, without_each = pool(folds)
    assert metrics == pytest.approx({"objective": 0.5, "auc": 0.9})
    assert without_each == pytest.approx([0.35, 0.65, 0.4])

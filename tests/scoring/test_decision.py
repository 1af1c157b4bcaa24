import numpy as np
import pytest

from vidcodex.scoring.decision import Classifier, decide, time_span


def shown(weights, concepts):
    weights = np.array([weights, [0] * len(weights)], np.float32)
    rates = np.full(weights.shape[1], 0.1)
    classifier = Classifier(lambda c: (c @ weights.T + [50, 0], np.ones_like(c)), weights, rates)
    return np.flatnonzero(decide(np.array([concepts]), classifier).shown).tolist()


def test_the_three_strongest_are_shown():
    assert shown([1, 4, 2, 3], [1, 1, 1, 1]) == [1, 2, 3]


def test_what_counts_against_is_absent_or_is_negligible_is_not_shown():
    assert shown([2, -5, 20, 0.01], [1, 1, 0.12, 1]) == [0]


@pytest.mark.parametrize(
    ("logits", "span"),
    [
        ([-4, -4, 3, 4, -4, 3], (12, 14)),
        ([4, 3, -4, -4, -4, -4], (10, 12)),
        ([1, 1.2, 1, 0.9, 1, 1], (10, 16)),
    ],
)
def test_a_span_surrounds_the_peak(logits, span):
    assert time_span(np.array(logits), np.arange(10.0, 17)) == span

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import linear_classifier
from vidcodex.scoring.decision import ReasonCalibration, decide


def decided(weights, concepts, base=0):
    classifier = linear_classifier([weights, [0] * len(weights)], [base, 0])
    return decide(np.array([concepts], float), classifier)


def calibrated(weights, concepts, offsets, *, certain=(), implications=()):
    """A reason's odds are the detector's, times e to the power of its offset."""
    calibration = ReasonCalibration(
        weights=(1, 0, 0), offsets=offsets, checked=True, implications=implications
    )
    classifier = linear_classifier([weights, [0] * len(weights)], [0, 0])
    return decide(
        np.array([concepts]), replace(classifier, calibration=calibration), certain=certain
    )


def test_a_claim_that_is_likelier_wrong_than_right_is_withheld_and_still_counts():
    found = calibrated([9, 5], [0.8, 0.2], [-np.log(6), np.log(6)])
    assert found.probabilities[0] == pytest.approx([0.4, 0.6])
    assert found.reasons(0) == [1]
    assert (found.contributions[0], found.bases[0]) == (pytest.approx([7.2, 1]), pytest.approx(0))


def test_a_concept_that_did_not_decide_never_takes_the_place_of_one_that_is_withheld():
    assert calibrated([4, 3, 2, 1], [0.9] * 4, [-9, -9, 0, 0]).reasons(0) == [2]


def test_a_concept_that_cannot_be_seen_reliably_is_shown_only_on_a_persons_word():
    assert calibrated([4, 3], [1.0, 1], [None, 0]).reasons(0) == [1]
    assert calibrated([4, 3], [1.0, 1], [None, 0], certain=[0]).reasons(0) == [0, 1]


@pytest.mark.parametrize(
    ("implications", "offsets", "reasons"),
    [
        ([(1, 0)], [2, 0], [1]),
        ([(1, 0)], [0, -1], [0]),
        ([(1, 0)], [-2, -1], [1]),
        ([(1, 0)], [0, -9], [0]),
        ([(1, 0), (0, 1)], [-2, -1], [1]),
    ],
    ids=["sure", "doubtful", "the likelier", "withheld", "of equals, one stays"],
)
def test_a_particular_reason_displaces_a_general_one_only_if_it_is_sure_or_likelier(
    implications, offsets, reasons
):
    assert calibrated([4, 3], [0.9, 0.9], offsets, implications=implications).reasons(0) == reasons


def test_the_three_strongest_are_shown():
    assert decided([1, 4, 2, 3], [1, 1, 1, 1]).reasons(0) == [1, 3, 2]


def test_what_counts_against_is_absent_or_is_negligible_is_not_shown():
    assert decided([6, -5, 20, 0.01], [1, 1, 0.12, 1]).reasons(0) == [0]


def test_an_absence_is_shown_if_its_presence_would_change_the_label():
    found = decided([-8, -1], [0, 0], base=3)
    assert found.reasons(0) == [0]
    assert not found.present[0, 0]
    # Half of the other label's clips hold it, and it would cost 8.
    assert (found.contributions[0, 0], found.bases[0]) == (4, -1)


def test_an_absence_joins_a_concept_that_does_not_single_the_label_out():
    found = decided([1, -8], [1, 0], base=3)
    assert (found.reasons(0), found.present[0].tolist()) == ([1, 0], [True, False])


def test_no_absence_is_shown_where_what_is_present_decides():
    assert decided([5, -8], [1, 0], base=1).reasons(0) == [0]


def test_a_guess_among_many_labels_gets_no_reason():
    assert not decide(
        np.zeros((1, 4)), linear_classifier(9 * np.eye(4), [0.5, 0, 0, 0])
    ).shown.any()


@given(st.integers(0, 10_000).map(np.random.default_rng))
def test_at_most_three_are_shown_each_counts_for_the_label_and_clips_are_independent(rng):
    weights, bases, concepts = (
        3 * rng.normal(size=(3, 6)),
        rng.normal(size=3),
        rng.random((20, 6)) ** 4,
    )
    classifier = linear_classifier(weights, bases)
    found = decide(concepts, classifier)
    assert (found.shown.sum(axis=1) <= 3).all()
    assert (found.contributions[found.shown] > 0).all()
    no_absence = ~(found.shown & ~found.present).any(axis=1)
    assert found.bases[no_absence] == pytest.approx(bases[found.labels][no_absence])
    assert (decide(concepts[-1:], classifier).shown == found.shown[-1]).all()

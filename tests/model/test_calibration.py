import numpy as np
import pytest
from scipy.special import expit, logit

from helpers import linear_classifier
from vidcodex.model.calibration import Claims, fit_reason_calibration
from vidcodex.scoring.decision import claim_features, decide
from vidcodex.utils.stats import rows_of

CLASSIFIER = linear_classifier([[3, 3, 3], [0, 0, 0]], [0, 0])


def claims(clips, seed):
    """The detector overrates concept 0, underrates concept 1, and only guesses at concept 2."""
    rng = np.random.default_rng(seed)
    scores = rng.uniform(0.02, 0.98, size=(clips, 3))
    chances = expit(logit(scores) * [1, 1, 0] + [-1.5, 1, 0])
    borne_out = rng.random((clips, 3)) < chances
    return Claims(decide(scores, CLASSIFIER), CLASSIFIER.rates, borne_out, borne_out)


def test_a_probability_is_the_rate_at_which_new_claims_are_borne_out():
    calibration, new = fit_reason_calibration([claims(2000, 0), claims(2000, 1)]), claims(9000, 2)
    given = calibration(claim_features(new.decisions.concepts, new.decisions.logits, new.rates))
    for concept in (0, 1):
        made = new.decisions.shown_present[:, concept]
        rate = new.borne_out[made, concept].mean()
        assert given[made, concept].mean() == pytest.approx(rate, abs=0.03)
        assert abs(new.decisions.concepts[made, concept].mean() - rate) > 0.1
    assert (calibration.reliable.tolist(), calibration.checked) == ([True, True, False], True)


def test_with_no_explained_clip_to_check_them_reasons_are_unchecked_and_not_withheld():
    some = claims(6, 0)
    none = Claims(rows_of(some.decisions, np.arange(0)), some.rates, *[some.mentioned[:0]] * 2)
    calibration = fit_reason_calibration([none])
    assert (calibration.reliable.all(), calibration.checked) == (True, False)


def test_a_handful_of_claims_checks_nothing():
    assert not fit_reason_calibration([claims(6, 0)]).checked

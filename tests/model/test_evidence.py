import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from toys import examples_of
from vidcodex.model.calibration import fit_inverse_temperature
from vidcodex.model.classifier import EvidenceHead, support

generators = st.integers(0, 10_000).map(np.random.default_rng)


def support_of(inside, outside, clips):
    """Give one concept's support for two labels, if so many of each one's `clips` hold it."""
    held = np.r_[np.arange(clips) < inside, np.arange(clips) < outside]
    return support(examples_of(None, np.repeat([0, 1], clips), held[:, None]))[:, 0]


def test_with_many_clips_support_is_the_log_ratio_of_rates():
    assert support_of(40_000, 10_000, 100_000) == pytest.approx([np.log(4), 0], abs=0.03)


def test_what_may_be_chance_has_no_support_and_a_few_clear_clips_have_some():
    assert not support_of(12, 9, 50).any()
    assert support_of(4, 0, 50)[0] > 0


@given(generators)
def test_a_labels_score_is_that_of_its_best_three_concepts(rng):
    head = EvidenceHead(torch.tensor(rng.random((4, 9))))
    inputs = torch.tensor(rng.random((1, 9)))
    singly = head(torch.diag(inputs[0]))
    assert head(inputs)[0].tolist() == pytest.approx(singly.sort(0).values[-3:].sum(0).tolist())


@pytest.mark.parametrize("too_sure", [0.25, 1, 3])
def test_calibration_finds_the_factor_that_the_labels_were_drawn_with(too_sure):
    rng = np.random.default_rng(0)
    logits = 2 * rng.normal(size=(20_000, 4))
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    assert fit_inverse_temperature(too_sure * logits, labels) == pytest.approx(
        1 / too_sure, rel=0.03
    )


def test_eight_clips_that_are_all_right_give_a_confidence_of_nine_tenths():
    inverse_temperature = fit_inverse_temperature(np.tile([1.0, 0], (8, 1)), np.zeros(8, int))
    assert 1 / (1 + np.exp(-inverse_temperature)) == pytest.approx(0.9, abs=1e-3)

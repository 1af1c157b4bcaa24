import numpy as np
import pytest
from scipy.stats import binomtest

from vidcodex.utils.stats import paired_interval, wilson_interval


def test_the_interval_matches_scipy():
    expected = binomtest(45, 50).proportion_ci(method="wilson")
    assert wilson_interval(0.9, 50) == pytest.approx(tuple(expected), abs=1e-4)


def test_the_paired_interval_holds_the_true_difference_95_times_in_100():
    rng = np.random.default_rng(0)
    first = rng.random((2000, 200)) < 0.6
    second = first & (rng.random(first.shape) < 0.8) | (rng.random(first.shape) < 0.1) & ~first
    low, high = np.array([paired_interval(*pair) for pair in zip(first, second, strict=True)]).T
    assert ((low < 0.12 - 0.04) & (high > 0.12 - 0.04)).mean() == pytest.approx(0.95, abs=0.02)

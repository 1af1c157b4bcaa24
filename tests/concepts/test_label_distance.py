from fractions import Fraction
from math import prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidcodex.concepts.group import label_distance

counts = st.lists(st.lists(st.integers(0, 5), min_size=3, max_size=3), min_size=2, max_size=5)


def evidence_ratio(one, other, alpha):
    """Appendix A.2, in exact arithmetic."""

    def evidence(m):
        return prod(((n + alpha) / (sum(m) + len(m) * alpha)) ** n for n in m)

    return (
        evidence(one) * evidence(other) / evidence([a + b for a, b in zip(one, other, strict=True)])
    )


@given(counts, st.sampled_from([Fraction(1, 10), Fraction(1, 2), Fraction(4)]))
def test_both_distances_match_exact_arithmetic(rows, alpha):
    ratios = np.array([[float(evidence_ratio(a, b, alpha)) for b in rows] for a in rows])
    array = np.array(rows, float)
    assert label_distance(array, alpha=float(alpha), method="paper") == pytest.approx(ratios, 1e-5)
    bounded = np.maximum((ratios - 1) / (ratios + 1), 0)
    assert label_distance(array, alpha=float(alpha)) == pytest.approx(bounded, abs=1e-6)


def test_large_counts_do_not_overflow():
    large = np.array([[1e6, 0], [0, 1e6]])
    assert label_distance(large, alpha=0.5).tolist() == [[0, 1], [1, 0]]
    assert np.isfinite(label_distance(large, alpha=0.5, method="paper")).all()

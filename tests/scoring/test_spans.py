import numpy as np
import pytest

from vidcodex.scoring.explanation import time_span


@pytest.mark.parametrize(
    ("belief", "span"),
    [
        ([0.1, 0.1, 0.9, 0.9, 0.9, 0.9], (12, 13)),
        ([0.1, 0.1, 0.35, 0.55, 0.75, 0.9], (12, 15)),
        ([0.5, 0.1, 0.1, 0.1, 0.1, 0.9], (15, 16)),
        ([0.1, 0.11, 0.12, 0.12, 0.12, 0.12], (10, 16)),
    ],
    ids=["sudden", "gradual", "in the last frame", "there all along"],
)
def test_a_span_is_where_belief_climbs(belief, span):
    assert time_span(np.array(belief), np.arange(10.0, 17), surprise=0.8) == span

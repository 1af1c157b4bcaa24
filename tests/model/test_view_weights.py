import numpy as np
import pytest

from vidcodex.model.view_weights import choose_shares

WIDTHS = {"look": 40, "trend": 20, "flow": 20}
CLIPS = np.arange(200)
FOLDS = [(CLIPS[fold != CLIPS // 50], CLIPS[fold == CLIPS // 50]) for fold in range(4)]


def shares_with_labels_in(columns, seed):
    rng = np.random.default_rng(seed)
    pooled, labels = rng.normal(size=(200, 80)), rng.integers(4, size=200)
    pooled[:, columns] += 0.4 * rng.normal(size=(4, 20))[labels]
    return choose_shares(pooled, WIDTHS, labels, FOLDS)


@pytest.mark.parametrize("seed", range(5))
def test_a_project_keeps_motion_only_where_it_helps(seed):
    assert shares_with_labels_in(slice(0, 20), seed)["look"] > 0.75
    moving = shares_with_labels_in(slice(60, 80), seed)
    assert moving["flow"] > 0.6
    assert moving["look"] > 0


def test_a_view_that_never_varies_is_dropped_even_with_no_folds():
    pooled = np.ones((9, 80)) * (np.arange(80) < 60)
    shares = choose_shares(pooled, WIDTHS, np.arange(9) % 2, [])
    assert shares == pytest.approx({"look": 1 / 1.3, "trend": 0.3 / 1.3, "flow": 0})

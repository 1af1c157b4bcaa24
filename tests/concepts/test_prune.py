from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csc_array
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, mutual_info_score

from vidcodex.concepts.prune import (
    RIDGE,
    held_out_curve,
    plug_in_information,
    prune,
    select,
    select_by_plug_in,
    shares,
)
from vidcodex.params import ConceptParams

generators = st.integers(0, 10_000).map(np.random.default_rng)


def sparse(matrix):
    return csc_array(np.asarray(matrix, np.float32))


def bits(matrix, labels):
    return mutual_info_score([str(row) for row in matrix], labels) / np.log(2)


def telling(rng, clips, groups=5):
    labels = rng.integers(3, size=clips)
    return rng.random((clips, groups)) < rng.uniform(0.05, 0.8, (3, groups))[labels], labels


@given(generators)
def test_plug_in_selection_matches_brute_force(rng):
    matrix, labels = telling(rng, 40)
    assert plug_in_information(sparse(matrix), labels) == pytest.approx(bits(matrix, labels))
    picked = []
    for column, found in islice(select_by_plug_in(sparse(matrix), labels), 3):
        best = max(bits(matrix[:, [*picked, other]], labels) for other in range(5))
        picked.append(column)
        assert found == pytest.approx(bits(matrix[:, picked], labels)) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(3))
def test_the_greedy_fit_reaches_the_loss_of_a_full_logistic_regression(seed):
    matrix, labels = telling(np.random.default_rng(seed), 600)
    *_, (_, losses) = select(sparse(matrix), labels, np.ones(600, bool))
    full = LogisticRegression(alpha=RIDGE).fit(matrix, labels)
    assert losses.mean() == pytest.approx(log_loss(labels, full.predict_proba(matrix)), abs=0.005)


@pytest.mark.parametrize("seed", range(3))
def test_held_out_information_matches_counting_where_clips_are_plenty(seed):
    matrix, labels = telling(np.random.default_rng(seed), 20_000, groups=4)
    curve = held_out_curve(sparse(matrix), labels, limit=4)
    assert curve[-1] == pytest.approx(bits(matrix, labels), abs=0.01)


def test_noise_holds_no_information_although_plug_in_finds_nearly_all():
    rng = np.random.default_rng(0)
    noise, labels = sparse(rng.random((200, 60)) < 0.1), rng.integers(2, size=200)
    assert plug_in_information(noise, labels) > 0.95
    assert held_out_curve(noise, labels, limit=30).max() < 0.03


def test_the_papers_pruning_gets_past_groups_that_tell_nothing_alone():
    matrix = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 5)
    pruning = prune(sparse(matrix), matrix[:, 0] ^ matrix[:, 1], ConceptParams(method="paper"))
    assert pruning.curve == pytest.approx([0, 0, 1])


def test_a_higher_gamma_keeps_more():
    matrix, labels = telling(np.random.default_rng(0), 2000, groups=30)
    kept = [prune(sparse(matrix), labels, ConceptParams(gamma=g)).kept for g in (0.5, 0.8, 0.99)]
    assert len(kept[0]) < len(kept[1]) < len(kept[2])


def test_every_defect_is_named_although_one_group_settles_the_label():
    kinds = np.repeat([0, 1, 2, 3], [60, 20, 20, 20])  # Sound, then three defects.
    matrix, labels = sparse(np.eye(4)[kinds]), (kinds > 0).astype(int)
    assert sorted(prune(matrix, labels, ConceptParams(gamma=0.9)).kept) == [0, 1, 2, 3]
    assert shares(matrix, labels).sum() == pytest.approx(1)

from types import SimpleNamespace

import numpy as np
from scipy.sparse import csc_array

from toys import crossing_spots, pca_of
from vidcodex.concepts.discovery import shortlist
from vidcodex.model.visibility import VisibilityProbe
from vidcodex.params import ConceptParams


def chosen(label_of_group, visibility, places):
    presence = csc_array(np.equal.outer([0, 1], label_of_group).astype(float))
    candidates = SimpleNamespace(
        eligible=np.arange(len(visibility)),
        mentions=presence,
        presence=presence,
        labels=np.arange(2),
        label_names=["a", "b"],
    )
    params = ConceptParams(shortlist=places)
    return shortlist(candidates, params, lambda _: np.array(visibility)).tolist()


def test_the_groups_that_show_best_are_kept_and_each_label_keeps_its_own_best():
    assert chosen([0, 0, 0, 0, 0, 1, 1], [0.9, 0.7, 0.8, 0.95, 0.75, 0.5, 0.6], 4) == [0, 2, 3, 6]


def test_while_there_is_room_no_group_is_left_out():
    assert chosen([0, 1, 1], [0.9, 0.1, 0.1], 3) == chosen([0, 1, 1], [0] * 3, None) == [0, 1, 2]


def test_the_probe_sees_look_and_direction_and_neither_noise_nor_a_lucky_few(tmp_path):
    features, direction = crossing_spots(200)
    look = features.mean(axis=1)[:, 0]
    noise, few = np.random.default_rng(1).random(200) < 0.5, look >= np.sort(look)[-2]
    probe = VisibilityProbe(pca_of(tmp_path, features)[1], np.arange(200))
    scores = probe(csc_array(np.column_stack([look > 0, direction, few, noise]).astype(float)))
    assert min(scores[:2]) > 0.9
    assert scores[2] < 0.7
    assert scores[3] < 0.6

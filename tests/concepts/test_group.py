import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vidcodex.concepts.anchors import Anchors
from vidcodex.concepts.group import UNGROUPED, group
from vidcodex.concepts.guards import opposed
from vidcodex.params import ConceptParams


def anchors_at(angles, followers=()):
    """Put anchors on a circle. Each follower is its anchor's number, and its distance."""
    nearest, distance = zip(*[(n, 0) for n in range(len(angles))], *followers, strict=True)
    vectors = np.stack([np.cos(angles), np.sin(angles)], axis=1).astype(np.float32)
    return Anchors(np.arange(len(angles)), vectors, np.array(nearest), np.array(distance))


def together(counts, **params):
    near = anchors_at([0, np.arccos(0.75)])  # A text distance of 0.25.
    groups = group(near, [frozenset()] * 2, np.array(counts, float), ConceptParams(**params))
    return groups[0] == groups[1]


def test_lambda_parts_phrases_of_different_labels_and_no_others():
    assert together([[9, 0], [0, 9]], **{"lambda": 0})
    assert not together([[9, 0], [0, 9]], **{"lambda": 0.2})
    assert together([[9, 0], [9, 0]], **{"lambda": 2})


def test_by_default_decisive_labels_part_phrases_that_the_encoder_cannot():
    groups = group(anchors_at([0, 0]), [frozenset()] * 2, np.eye(2) * 10, ConceptParams())
    assert groups[0] != groups[1]


def test_a_higher_alpha_needs_more_evidence():
    assert not together([[2, 0], [0, 2]], alpha=0.1)
    assert together([[2, 0], [0, 2]], alpha=100)


def test_followers_join_their_anchor_only_when_near():
    anchors = anchors_at([0, 2], followers=[(1, 0.1), (1, 0.6)])
    groups = group(anchors, [frozenset()] * 4, np.ones((4, 2)), ConceptParams())
    assert groups[0] != groups[1] == groups[2]
    assert groups[3] == UNGROUPED


@given(st.integers(0, 10_000).map(np.random.default_rng))
def test_no_group_ever_holds_opposites(rng):
    anchors = anchors_at(rng.uniform(0, 1.5, 20), [(n, 0.1) for n in rng.integers(20, size=20)])
    stances = [
        frozenset((contrast, rng.choice(["a", "b"])) for contrast in "xyz" if rng.random() < 0.3)
        for _ in range(40)
    ]
    groups = group(anchors, stances, rng.integers(1, 9, (40, 2)).astype(float), ConceptParams())
    pairs = np.argwhere((groups[:, None] == groups) & (groups != UNGROUPED))
    assert len(pairs) > 40
    assert not any(opposed(stances[a], stances[b]) for a, b in pairs)

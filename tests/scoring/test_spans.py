from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidcodex.scoring.manifest import ConceptEntry, Manifest
from vidcodex.scoring.spans import (
    evidence_of,
    find_spans,
    span_of_climb,
    strongest_run,
    until_consequences,
)

STILL = [0.1] * 6


@pytest.mark.parametrize(
    ("look", "motion", "span"),
    [
        ([0.8] * 6, STILL, (0, 6)),
        ([0.02, 0.05, 0.02, 0.8, 0.7, 0.9], STILL, (3, 6)),
        ([0.5] * 6, [0.1, 0.1, 0.8, 0.7, 0.2, 0.1], (2, 4)),
        ([0.02, 0.02, 0.5, 0.5, 0.5, 0.5], [0.9, 0.9, 0.1, 0.1, 0.6, 0.1], (4, 5)),
        ([0.9] * 6, [0.1, 0.2, 0.1, 0.1, 0.1, 0.1], (0, 6)),
    ],
    ids=["all along", "after a cut", "an event", "motion in another scene", "idle motion"],
)
def test_a_span_covers_when_the_concept_is_seen(look, motion, span):
    assert strongest_run(evidence_of(np.c_[look, motion], prior=0.1)) == span


def test_a_brief_peak_of_a_longer_action_gives_the_whole_action():
    curves = np.c_[[0.5] * 6, [0.1, 0.5, 0.5, 0.5, 0.9, 0.1]][:, None]
    manifest = Manifest.model_construct(
        concepts=[ConceptEntry(id="", name="", prior=0.1, rates=[])]
    )
    assert find_spans(curves, np.ones(1), [0], manifest) == {0: (1, 5)}


def test_what_did_not_happen_has_no_moment():
    names = "the batter swung", "the batter did not swing"
    concepts = [ConceptEntry(id=name, name=name, prior=0.1, rates=[]) for name in names]
    curves = np.c_[[0.5] * 6, [0.1, 0.1, 0.8, 0.7, 0.2, 0.1]][:, None].repeat(2, axis=1)
    manifest = Manifest.model_construct(concepts=concepts)
    assert find_spans(curves, np.ones(2), [0, 1], manifest) == {0: (2, 4), 1: (0, 6)}


@given(st.integers(0, 10_000).map(np.random.default_rng))
def test_the_strongest_run_is_the_best_of_all_runs(rng):
    evidence = rng.random(9) ** 3
    excess = evidence - 0.6 * evidence.max()
    best = max(combinations(range(10), 2), key=lambda run: excess[slice(*run)].sum())
    assert strongest_run(evidence) == best


@pytest.mark.parametrize(
    ("consequence", "span"),
    [
        ((6, 12), (2, 6)),
        ((2, 12), (2, 5)),
        ((1, 16), (2, 12)),
        ((4, 7), (2, 12)),
        ((1, 12), (0, 3)),
    ],
    ids=["it takes over", "at once", "it has no moment", "it is over first", "it began earlier"],
)
def test_a_cause_ends_where_its_consequence_begins(consequence, span):
    assert until_consequences((2, 12), [consequence], samples=16) == span


@pytest.mark.parametrize(
    ("belief", "span"),
    [
        ([0.1, 0.1, 0.9, 0.9, 0.9, 0.9], (2, 3)),
        ([0.1, 0.1, 0.35, 0.55, 0.75, 0.9], (2, 5)),
        ([0.5, 0.1, 0.1, 0.1, 0.1, 0.9], (5, 6)),
        ([0.1, 0.11, 0.12, 0.12, 0.12, 0.12], (0, 6)),
    ],
    ids=["sudden", "gradual", "in the last frame", "there all along"],
)
def test_in_format_1_a_span_is_where_belief_climbs(belief, span):
    assert span_of_climb(np.array(belief), surprise=0.8) == span

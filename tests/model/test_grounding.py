"""In these clips, each concept adds its own direction to the embedding, which its text names."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

from toys import examples_of, train
from vidcodex.features.text_tower import PhraseEmbeddings
from vidcodex.model.grounding import Grounding
from vidcodex.model.network import encode
from vidcodex.model.pca import Inputs

pytestmark = pytest.mark.slow

CONCEPTS, DIMENSIONS = 4, 64
TEXTS = np.eye(CONCEPTS, DIMENSIONS, dtype=np.float32)


def inputs_of(concepts, seed, *, shop=0):
    """The shop has a look of its own, far plainer than any concept's."""
    seen = 3 * concepts @ TEXTS + np.random.default_rng(seed).normal(
        size=(len(concepts), DIMENSIONS)
    )
    seen[:, -16:] += 3 * np.reshape(shop, (-1, 1))
    seen = seen.astype(np.float32)
    return Inputs(seen, np.zeros((len(seen), 1, 2), np.float32), seen / 8)


def taught(concepts, texts, *, shop=0):
    labels = concepts[:, 1].astype(int)
    return train(
        replace(examples_of(inputs_of(concepts, 0, shop=shop), labels, concepts), texts=texts)
    )


def random_concepts(clips, seed):
    return (np.random.default_rng(seed).random((clips, CONCEPTS)) < 0.15).astype(float)


def test_a_concept_that_three_clips_mention_is_seen_well():
    concepts, new = random_concepts(120, 0), random_concepts(2000, 1)
    concepts[:, 0] = np.arange(120) < 3
    grounded, plain = (
        roc_auc_score(new[:, 0], encode(taught(concepts, texts), inputs_of(new, 1))[:, 0])
        for texts in (TEXTS, None)
    )
    # The best that can be is the normal distribution at 3 / √2: 0.983.
    assert grounded > 0.93 > plain + 0.05


def test_a_concept_that_was_only_filmed_in_one_shop_does_not_become_that_shop():
    concepts, empty = random_concepts(200, 0), inputs_of(np.zeros((500, CONCEPTS)), 1, shop=1)
    grounded, plain = (
        (encode(taught(concepts, texts, shop=concepts[:, 0]), empty)[:, 0] > 0.5).mean()
        for texts in (TEXTS, None)
    )
    assert plain > 0.9
    assert grounded < 0.2


@pytest.mark.parametrize(
    "texts", [np.roll(TEXTS, 9, 1), -TEXTS, 0 * TEXTS], ids=["blind", "opposed", "none"]
)
def test_explanations_prevail_where_the_text_tower_is_wrong(texts):
    concepts, new = random_concepts(400, 0), random_concepts(1000, 1)
    grounded, plain = (
        roc_auc_score(new, encode(taught(concepts, given), inputs_of(new, 1)))
        for given in (texts, None)
    )
    assert grounded > plain - 0.01 > 0.88


@pytest.mark.parametrize("separation", [0, 2, 4, 40])
@pytest.mark.parametrize("prevalence", [0.05, 0.5])
def test_the_cap_spares_a_concepts_clips_and_stops_others_as_far_as_text_tells_them_apart(
    separation, prevalence
):
    rng = np.random.default_rng(0)
    holds = rng.random((20_000, 1)) < prevalence
    clips = torch.tensor(separation * holds + rng.normal(size=holds.shape)).float()
    grounding = Grounding(
        torch.ones(1, 1), clips, torch.tensor(holds).float(), torch.ones_like(clips)
    )
    highest = grounding(torch.full(holds.shape, 50.0), torch.zeros(1), clips).sigmoid().numpy()
    assert np.median(highest[holds]) > 0.94
    # By the normal distribution, at a cap of -3, 0.5, 2 and 20 deviations.
    expected = {0: (0.999, 0.999), 2: (0.933, 0.309), 4: (0.977, 0.023), 40: (1, 0)}[separation]
    passed = [(highest[rows] > 0.5).mean() for rows in (holds, ~holds)]
    assert passed == pytest.approx(expected, abs=0.04)


def test_a_concept_with_no_text_is_not_capped():
    targets = (torch.arange(10_000)[:, None] % 2).float()
    grounding = Grounding(torch.zeros(1, 1), targets, targets, torch.ones_like(targets))
    assert grounding(torch.full((2, 1), 9.0), torch.zeros(1), targets[:2]).sigmoid().min() > 0.99


def test_a_concepts_vector_leans_on_its_commonest_phrases_less_what_all_share():
    phrases = PhraseEmbeddings(["a", "b", "c"], np.array([[3, 1], [0, 1], [0, 1]], np.float16))
    found = phrases.of_concepts([["a", "unknown", "b"], ["unknown"]])
    assert found == pytest.approx(np.array([[(2 - 1 / 2) / 1.5, 0], [0, 0]]))

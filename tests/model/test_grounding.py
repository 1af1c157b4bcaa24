"""In these clips, each concept adds its own direction to the embedding, which its text names."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from toys import examples_of, train
from vidcodex.features.text_tower import PhraseEmbeddings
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
    assert grounded > 0.95 > plain + 0.05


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


def test_a_concepts_vector_leans_on_its_commonest_phrases_less_what_all_share():
    phrases = PhraseEmbeddings(["a", "b", "c"], np.array([[3, 1], [0, 1], [0, 1]], np.float16))
    found = phrases.of_concepts([["a", "unknown", "b"], ["unknown"]])
    assert found == pytest.approx(np.array([[(2 - 1 / 2) / 1.5, 0], [0, 0]]))

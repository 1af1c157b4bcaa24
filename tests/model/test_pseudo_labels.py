"""In these clips, each thing adds its own direction to the embedding, which its text names."""

import numpy as np
import pandas as pd
import pytest

from toys import train
from vidcodex.concepts.vocabulary import ConceptMatrix
from vidcodex.features.text_tower import PhraseEmbeddings
from vidcodex.model.corpus import Corpus
from vidcodex.model.pca import Inputs
from vidcodex.model.pseudo_labels import pseudo_labels
from vidcodex.model.validation import Fitted, calibrate
from vidcodex.params import Recipe

THINGS = ["punch", "kick", "gun", "walk"]  # No clip has a gun.
TEXTS = np.eye(4, 32, dtype=np.float32)
DESCRIBES = np.array([[1, 1, 1, 0], [0, 0, 0, 1]], bool)


def scenes(count, seed=0):
    """Give embeddings, labels, and what each clip shows. A fight has a punch or else a kick."""
    rng, labels = np.random.default_rng(seed), np.arange(count) % 2
    shows = np.eye(4, dtype=bool)[np.where(labels, 3, rng.integers(2, size=count))]
    return (4 * shows @ TEXTS + rng.normal(size=(count, 32))).astype(np.float32), labels, shows


@pytest.mark.parametrize("seed", range(5))
def test_a_clip_gets_the_description_that_it_shows_and_none_gets_an_untrue_one(seed):
    clips, labels, shows = scenes(400, seed)
    guessed = pseudo_labels(clips, labels, TEXTS, DESCRIBES)
    assert (guessed == shows).all(axis=1).mean() > 0.97
    assert not guessed[:, 2].any()
    assert not (guessed & ~DESCRIBES[labels]).any()


def test_a_description_of_every_label_or_of_a_handful_of_clips_is_not_borne_out():
    clips, labels, _ = scenes(400)
    assert not pseudo_labels(clips, labels, TEXTS, np.ones_like(DESCRIBES)).any()
    assert not pseudo_labels(clips[:4], labels[:4], TEXTS, DESCRIBES).any()


@pytest.mark.slow
@pytest.mark.parametrize(("explained", "checked"), [(0, False), (60, True)])
def test_a_model_gives_the_description_that_a_new_clip_shows(explained, checked):
    embedding, labels, shows = scenes(600)
    split = np.where(np.arange(600) < 300, "train", "val")
    clips = pd.DataFrame({"label": np.array(["fight", "quiet"])[labels], "split": split})
    corpus = Corpus(
        clips.assign(explained=np.arange(600) >= 600 - explained),
        np.ones(600, bool),
        Inputs(embedding, np.zeros((600, 1, 2), np.float32), embedding / 8),
        PhraseEmbeddings([*THINGS, "their opposite"], np.r_[TEXTS, -TEXTS.sum(0, keepdims=True)]),
    )
    describes = [["fight"]] * 3 + [["quiet"]]
    concepts = ConceptMatrix(np.zeros((600, 4), np.float32), [[t] for t in THINGS], describes)
    training, held = (corpus.examples(name, concepts) for name in ("train", "val"))
    fold = Fitted(train(training), training, held, corpus.rows("val"))

    _, calibration = calibrate([fold], Recipe(), judge=lambda rows, claims: shows[rows])
    shown = fold.decide(calibration).shown_present
    assert shows[300:][shown].mean() > 0.95
    assert shown.any(axis=1).mean() > 0.9
    assert (calibration.checked, calibration.unchecked) == (checked, [2])


def test_a_description_that_only_people_see_is_learned_from_explained_clips_alone():
    embedding, labels, _ = scenes(400)
    explained = np.arange(400) < 40
    names = np.array(["fight", "quiet"])[labels]
    corpus = Corpus(
        pd.DataFrame({"label": names, "split": "train", "explained": explained}),
        np.ones(400, bool),
        Inputs(embedding, np.zeros((400, 1, 2), np.float32), embedding),
        PhraseEmbeddings(["gun", "no gun"], np.stack([TEXTS[2], -TEXTS[2]])),
    )
    said = (explained & (labels == 0)).astype(np.float32)[:, None]
    examples = corpus.examples("train", ConceptMatrix(said, [["gun"]], [["fight"]]))
    assert examples.label_rates().tolist() == [[1], [0]]

"""The models that give the measures their meaning. They predict test clips, and score nothing."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from vidcodex.experiments.corpus import Corpus
from vidcodex.model.examples import Examples, new_black_box, new_bottleneck
from vidcodex.model.inference import classifier_of, detect_concepts, label_probabilities
from vidcodex.model.training import fit
from vidcodex.params import Recipe
from vidcodex.progress import track
from vidcodex.scoring.decision import Floats, decide
from vidcodex.video.shards import FeatureShards

# The black box gets as many tries on the validation split as the default search has trials.
NETWORK_SETTINGS = [(1, 0.3), (1, 0.6), (0.3, 0.3), (0.3, 0.6)]  # Learning rate factor, dropout.
REGRESSION_SETTINGS = [0.001, 0.01, 0.1, 1]


def black_boxes(
    corpus: Corpus, features: FeatureShards, matrix: NDArray[np.bool_], recipe: Recipe
) -> Floats:
    """Give [2, test clips, labels]: the network's and the regression's that validate best."""
    training, labels = corpus.examples("train", matrix), corpus.examples("val", matrix).labels

    def merit(candidate: list[Floats]) -> tuple[float, float]:
        on_val = candidate[0]
        likelihood = np.log(on_val[np.arange(len(labels)), labels] + 1e-9).mean()
        return (on_val.argmax(axis=1) == labels).mean(), likelihood

    networks, total = len(NETWORK_SETTINGS), len(NETWORK_SETTINGS) + len(REGRESSION_SETTINGS)
    found = list(
        track(_candidates(corpus, features, training, recipe), "Training black boxes", total=total)
    )
    return np.stack([max(kind, key=merit)[1] for kind in (found[:networks], found[networks:])])


def shuffled_concepts(
    corpus: Corpus, matrix: NDArray[np.bool_], recipe: Recipe
) -> NDArray[np.intp]:
    """Give the test clips' labels, from the same model trained on other clips' concepts."""
    training = corpus.examples("train", matrix)
    order = np.random.default_rng(recipe.seed).permutation(len(training.labels))
    shuffled = replace(
        training, concepts=training.concepts[order], explained=training.explained[order]
    )
    network = new_bottleneck(shuffled, recipe)
    fit(network, shuffled, recipe)
    concepts = detect_concepts(network, corpus.inputs[corpus.rows("test")])
    return decide(concepts, classifier_of(network)).labels


def concept_rates(training: Examples) -> Floats:
    """Give [labels, concepts]: the share of each label's explained clips that hold each concept."""
    members = np.eye(training.label_count)[training.labels] * training.explained[:, None]
    rates = members.T @ training.concepts / np.maximum(members.sum(axis=0), 1)[:, None]
    return rates.astype(np.float32)


def _candidates(
    corpus: Corpus, features: FeatureShards, training: Examples, recipe: Recipe
) -> Iterator[list[Floats]]:
    """Yield each candidate's label probabilities for the validation and the test clips."""
    held_out = [corpus.rows("val"), corpus.rows("test")]
    for factor, dropout in NETWORK_SETTINGS:
        rate = factor * recipe.train.learning_rate
        variant = recipe.updated({"train.learning_rate": rate, "train.dropout": dropout})
        network = new_black_box(training, variant)
        fit(network, training, variant)
        yield [label_probabilities(network, corpus.inputs[rows]) for rows in held_out]

    pooled, *others = map(features.mean_appearance, [corpus.rows("train"), *held_out])
    for strength in REGRESSION_SETTINGS:
        model = make_pipeline(StandardScaler(), LogisticRegression(C=strength, max_iter=300))
        model.fit(pooled, training.labels)
        yield [model.predict_proba(clips).astype(np.float32) for clips in others]

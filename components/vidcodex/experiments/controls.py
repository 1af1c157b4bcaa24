"""The models that give the measures their meaning. They predict test clips, and score nothing."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from vidcodex.experiments.corpus import Corpus
from vidcodex.model.calibration import calibrate
from vidcodex.model.examples import Examples
from vidcodex.model.inference import label_logits
from vidcodex.model.network import new_network
from vidcodex.model.training import fit
from vidcodex.params import Recipe
from vidcodex.progress import track
from vidcodex.scoring.decision import Floats, softmax
from vidcodex.video.shards import FeatureShards

# The black box gets as many tries on the validation split as the default search has trials.
NETWORK_SETTINGS: list[dict[str, object]] = [
    {},
    {"train.oversampling": 0.0, "train.noise": 0.6},
    {"train.oversampling": 0.0, "train.noise": 1.2},
    {"train.oversampling": 0.0, "train.learning_rate": 0.001, "train.mixup": False},
]
REGRESSION_SETTINGS = [0.001, 0.01, 0.1, 1]


def black_boxes(
    corpus: Corpus, features: FeatureShards, mentions: Floats, recipe: Recipe
) -> Floats:
    """Give [2, test clips, labels]: the network's and the regression's that validate best."""
    training, validation = (corpus.examples(split, mentions) for split in ("train", "val"))
    labels = validation.labels

    def merit(candidate: list[Floats]) -> tuple[float, float]:
        on_val = candidate[0]
        likelihood = np.log(on_val[np.arange(len(labels)), labels] + 1e-9).mean()
        return (on_val.argmax(axis=1) == labels).mean(), likelihood

    networks, total = len(NETWORK_SETTINGS), len(NETWORK_SETTINGS) + len(REGRESSION_SETTINGS)
    found = list(
        track(
            _candidates(corpus, features, training, validation, recipe),
            "Training black boxes",
            total=total,
        )
    )
    return np.stack([max(kind, key=merit)[1] for kind in (found[:networks], found[networks:])])


def shuffled_concepts(corpus: Corpus, mentions: Floats, recipe: Recipe) -> NDArray[np.intp]:
    """Give the test clips' labels, from the same model trained on other clips' concepts."""
    training = corpus.examples("train", mentions)
    order = np.random.default_rng(recipe.seed).permutation(len(training.labels))
    shuffled = replace(training, mentions=training.mentions[order], known=training.known[order])
    network = new_network(shuffled, recipe)
    fit(network, shuffled, recipe)
    return label_logits(network, corpus.inputs[corpus.rows("test")]).argmax(axis=1)


def _candidates(
    corpus: Corpus,
    features: FeatureShards,
    training: Examples,
    validation: Examples,
    recipe: Recipe,
) -> Iterator[list[Floats]]:
    """Yield each candidate's label probabilities for the validation and the test clips."""
    held_out = [corpus.rows("val"), corpus.rows("test")]
    for settings in NETWORK_SETTINGS:
        variant = recipe.updated({"train.bottleneck": "none", **settings})
        network = new_network(training, variant)
        fit(network, training, variant)
        calibrate(network, validation)
        yield [softmax(label_logits(network, corpus.inputs[rows])) for rows in held_out]

    pooled, *others = map(features.mean_appearance, [corpus.rows("train"), *held_out])
    for strength in REGRESSION_SETTINGS:
        model = make_pipeline(StandardScaler(), LogisticRegression(C=strength, max_iter=300))
        model.fit(pooled, training.labels)
        yield [model.predict_proba(clips) for clips in others]

"""The models that give the measures their meaning. They predict test clips, and score nothing."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from vidcodex.dataset.annotations import SPLITS
from vidcodex.experiments.corpus import Corpus
from vidcodex.model.calibration import calibrate
from vidcodex.model.examples import Examples
from vidcodex.model.inference import label_logits
from vidcodex.model.reduction import Inputs
from vidcodex.model.side_by_side import side_by_side
from vidcodex.model.training import train_network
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

Candidate = list[Floats]  # Its label probabilities for the validation and the test clips.


def train_controls(
    corpus: Corpus,
    features: FeatureShards,
    training: Examples,
    validation: Examples,
    recipe: Recipe,
) -> tuple[Floats, NDArray[np.intp]]:
    """Give what the black boxes predict, and the labels of the model with shuffled concepts.

    The first is [2, test clips, labels]: the network's and the regression's that validate best.
    """
    test = corpus.inputs[corpus.rows("test")]
    variants = (recipe.updated({"train.bottleneck": "none", **s}) for s in NETWORK_SETTINGS)
    jobs: list[Callable[[], object]] = [
        partial(_shuffled_concepts, training, test, recipe),
        *(partial(_network, training, validation, test, variant) for variant in variants),
        partial(_regressions, corpus, features, training.labels),
    ]
    shuffled, *networks, regressions = track(
        side_by_side(*jobs), "Training controls", total=len(jobs)
    )
    merit = partial(_merit, labels=validation.labels)
    return np.stack([max(kind, key=merit)[1] for kind in (networks, regressions)]), shuffled


def _merit(candidate: Candidate, labels: NDArray[np.intp]) -> tuple[float, float]:
    on_val = candidate[0]
    likelihood = np.log(on_val[np.arange(len(labels)), labels] + 1e-9).mean()
    return (on_val.argmax(axis=1) == labels).mean(), likelihood


def _shuffled_concepts(training: Examples, test: Inputs, recipe: Recipe) -> NDArray[np.intp]:
    order = np.random.default_rng(recipe.seed).permutation(len(training.labels))
    shuffled = replace(training, mentions=training.mentions[order], known=training.known[order])
    return label_logits(train_network(shuffled, recipe)[0], test).argmax(axis=1)


def _network(training: Examples, validation: Examples, test: Inputs, recipe: Recipe) -> Candidate:
    network, _ = train_network(training, recipe)
    calibrate(network, validation)
    return [softmax(label_logits(network, inputs)) for inputs in (validation.inputs, test)]


def _regressions(
    corpus: Corpus, features: FeatureShards, labels: NDArray[np.intp]
) -> list[Candidate]:
    from sklearn.linear_model import LogisticRegression  # It loads while the networks train.
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    pooled, *held_out = (features.mean_appearance(corpus.rows(split)) for split in SPLITS)
    models = (
        make_pipeline(StandardScaler(), LogisticRegression(C=c, max_iter=300)).fit(pooled, labels)
        for c in REGRESSION_SETTINGS
    )
    return [[model.predict_proba(clips) for clips in held_out] for model in models]

"""The baselines that give the metrics their meaning. They predict test clips, and score nothing."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from vidcodex.data.annotations import SPLITS
from vidcodex.features.shards import FeatureShards
from vidcodex.model.calibration import calibrate
from vidcodex.model.corpus import Corpus, Examples
from vidcodex.model.network import label_logits
from vidcodex.model.pca import Inputs
from vidcodex.model.training import train_in_parallel, train_network
from vidcodex.params import Recipe
from vidcodex.scoring.decision import Floats, softmax
from vidcodex.utils.progress import track

# The black box gets as many tries on the validation split as the default search has trials.
NETWORK_SETTINGS: list[dict[str, object]] = [
    {},
    {"train.oversampling": 0.0, "train.noise": 0.6},
    {"train.oversampling": 0.0, "train.noise": 1.2},
    {"train.oversampling": 0.0, "train.learning_rate": 0.001, "train.mixup": False},
]
REGRESSION_SETTINGS = [0.001, 0.01, 0.1, 1]

Candidate = list[Floats]  # Its label probabilities for the validation and the test clips.


def train_black_boxes(corpus: Corpus, features: FeatureShards, recipe: Recipe) -> Floats:
    """Give [2, test clips, labels]: what the best network and logistic regression predict."""
    no_concepts = np.zeros((len(corpus.clips), 0), np.float32)
    training, validation = (corpus.examples(split, no_concepts) for split in ("train", "val"))
    test = corpus.inputs[corpus.rows("test")]
    variants = (recipe.updated({"train.bottleneck": "none", **s}) for s in NETWORK_SETTINGS)
    jobs: list[Callable[[], object]] = [
        *(partial(_network, training, validation, test, variant) for variant in variants),
        partial(_regressions, corpus, features, training.labels),
    ]
    *networks, regressions = track(train_in_parallel(*jobs), "Training baselines", total=len(jobs))
    merit = partial(_merit, labels=validation.labels)
    return np.stack([max(kind, key=merit)[1] for kind in (networks, regressions)])


def _merit(candidate: Candidate, labels: NDArray[np.intp]) -> tuple[float, float]:
    on_val = candidate[0]
    likelihood = np.log(on_val[np.arange(len(labels)), labels] + 1e-9).mean()
    return (on_val.argmax(axis=1) == labels).mean(), likelihood


def shuffled_concepts(training: Examples, test: Inputs, recipe: Recipe) -> NDArray[np.intp]:
    """Give the labels that the same model predicts, when taught other clips' concepts."""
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

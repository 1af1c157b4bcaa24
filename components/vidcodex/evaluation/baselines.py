"""The baselines that give the metrics their meaning. They predict test clips, and score nothing."""

import importlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray

from vidcodex.concepts.vocabulary import ConceptMatrix
from vidcodex.data.folds import FOLDS_TO_COMPARE, is_cross_validated
from vidcodex.features.shards import FeatureShards
from vidcodex.model.calibration import fit_inverse_temperature
from vidcodex.model.corpus import Corpus, Examples
from vidcodex.model.network import label_logits
from vidcodex.model.pca import Inputs, pooled_views
from vidcodex.model.training import train_in_parallel, train_network
from vidcodex.params import Recipe
from vidcodex.scoring.decision import Floats, softmax
from vidcodex.utils.progress import track

# The black box gets more tries in validation than the default search has trials.
NETWORK_SETTINGS: list[dict[str, object]] = [
    {},
    {"train.oversampling": 0.0, "train.noise": 0.6},
    {"train.oversampling": 0.0, "train.noise": 1.2},
    {"train.oversampling": 0.0, "train.learning_rate": 0.001, "train.mixup": False},
]
REGRESSION_PENALTIES = [1000, 100, 10, 1]

Candidate = dict[str, Floats]  # Its label logits, by split.
Fit = Callable[[Corpus, Sequence[str]], Candidate]


def train_black_boxes(corpus: Corpus, features: FeatureShards, recipe: Recipe) -> Floats:
    """Give [4, test clips, labels]: what the best network and three logistic regressions predict.

    They read the model's own pooled inputs, the backbone's mean and trend, and its mean alone.
    """
    recipes = [recipe.updated({"train.bottleneck": "none", **s}) for s in NETWORK_SETTINGS]
    kinds: list[list[Fit]] = [[partial(_network, variant) for variant in recipes]]
    plain = _look_and_trend(features, corpus.rows("train"))
    for inputs in (corpus.inputs.pooled, plain, plain[:, : features.streams.appearance]):
        kinds.append([partial(_regression, inputs, alpha) for alpha in REGRESSION_PENALTIES])
    importlib.import_module("sklearn.linear_model")  # Or each fork would.
    folds = corpus.folds(FOLDS_TO_COMPARE)
    jobs = [partial(fit, fold, ["val", "test"]) for fits in kinds for fit in fits for fold in folds]
    results = track(train_in_parallel(*jobs), "Training baselines", total=len(jobs))
    tried = {fit: [next(results) for _ in folds] for fits in kinds for fit in fits}
    labels = np.concatenate([fold.labels("val") for fold in folds])
    on_val = {fit: np.concatenate([one["val"] for one in found]) for fit, found in tried.items()}
    # A regression's probabilities are calibrated as they come.
    factors = {fit: fit_inverse_temperature(on_val[fit], labels) for fit in kinds[0]}

    def merit(fit: Fit) -> tuple[float, float]:
        probabilities = softmax(factors.get(fit, 1) * on_val[fit])
        likelihood = np.log(probabilities[np.arange(len(labels)), labels] + 1e-9).mean()
        return (probabilities.argmax(axis=1) == labels).mean(), float(likelihood)

    best = [max(fits, key=merit) for fits in kinds]
    if is_cross_validated(corpus.clips):  # Like the model, the winners learn from every clip.
        final = train_in_parallel(*(partial(fit, corpus, ["test"]) for fit in best))
    else:
        final = (tried[fit][0] for fit in best)
    tests = zip(best, final, strict=True)
    return np.stack([softmax(factors.get(fit, 1) * one["test"]) for fit, one in tests])


def shuffled_concepts(training: Examples, test: Inputs, recipe: Recipe) -> NDArray[np.intp]:
    """Give the labels that the same model predicts, when taught other clips' concepts."""
    order = np.random.default_rng(recipe.seed).permutation(len(training.labels))
    shuffled = replace(training, mentions=training.mentions[order], known=training.known[order])
    return label_logits(train_network(shuffled, recipe)[0], test).argmax(axis=1)


def _network(recipe: Recipe, corpus: Corpus, splits: Sequence[str]) -> Candidate:
    no_concepts = ConceptMatrix(np.zeros((len(corpus.clips), 0), np.float32), [])
    network, _ = train_network(corpus.examples("train", no_concepts), recipe)
    return {split: label_logits(network, corpus.inputs[corpus.rows(split)]) for split in splits}


def _look_and_trend(features: FeatureShards, training: NDArray[np.intp]) -> Floats:
    """Give [clips, columns], standardised: the appearance's mean over time, and its trend."""
    batches = features.batches(np.arange(len(features.readable)))
    views = (pooled_views(torch.from_numpy(batch), features.streams) for batch in batches)
    rows = np.concatenate([np.hstack([view["look"], view["trend"]]) for view in views])
    return (rows - rows[training].mean(axis=0)) / (rows[training].std(axis=0) + 1e-4)


def _regression(inputs: Floats, alpha: float, corpus: Corpus, splits: Sequence[str]) -> Candidate:
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(alpha=alpha, max_iter=300)
    model.fit(inputs[corpus.rows("train")], corpus.labels("train"))
    found = {split: model.predict_proba(inputs[corpus.rows(split)]) for split in splits}
    return {split: np.log(probabilities + 1e-30) for split, probabilities in found.items()}

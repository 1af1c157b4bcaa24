"""The stages that fit something: the PCA, the model with its export, and the black boxes."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from vidcodex import __version__
from vidcodex.concepts.entailment import implications
from vidcodex.concepts.vocabulary import ConceptMatrix, Vocabulary
from vidcodex.data.folds import is_cross_validated
from vidcodex.data.split import label_names
from vidcodex.evaluation.baselines import shuffled_concepts, train_black_boxes
from vidcodex.features.shards import FeatureShards
from vidcodex.model.corpus import PCA_WEIGHTS, Corpus, fit_pca
from vidcodex.model.export import ConceptDetector, concept_entries, export_bundle
from vidcodex.model.localizer import ConceptLocalizer, train_localizer
from vidcodex.model.network import Network, classifier_of
from vidcodex.model.novelty import fit_novelty
from vidcodex.model.pca import FeaturePCA
from vidcodex.model.training import train_in_parallel, train_network
from vidcodex.model.validation import Fitted, calibrate, save_decisions
from vidcodex.ops.addresses import ray_address
from vidcodex.params import Params, Recipe
from vidcodex.pipeline.concepts import read_testimony
from vidcodex.pipeline.layout import Layout
from vidcodex.scoring.manifest import Training, learned_dead_feeds
from vidcodex.utils import progress
from vidcodex.utils.files import read_json, write_json


def pca(layout: Layout, params: Params) -> None:
    fit_pca(pd.read_parquet(layout.clips), FeatureShards(layout.features), layout.pca)


def black_box(layout: Layout, params: Params) -> None:
    corpus = Corpus.load(pd.read_parquet(layout.clips), layout.pca)
    recipe, features = Recipe.checked(read_json(layout.recipe)), FeatureShards(layout.features)
    np.save(layout.black_boxes, train_black_boxes(corpus, features, recipe))


def train(layout: Layout, params: Params) -> None:
    recipe, vocabulary = Recipe.checked(read_json(layout.recipe)), Vocabulary.load(layout.concepts)
    features = FeatureShards(layout.features)
    corpus = Corpus.load(pd.read_parquet(layout.clips), layout.pca, layout.grounding)
    concepts, folds = vocabulary.for_training(), corpus.folds()
    examples = corpus.examples("train", concepts)
    if not examples.mentions.any():  # There is no concept, or the clips bear none out.
        recipe = recipe.updated({"train.bottleneck": "none"})
    # With a validation split, the model is its own stand-in.
    stand_ins = folds if is_cross_validated(corpus.clips) else []

    trained = _train(corpus, features, stand_ins, concepts, recipe)
    (network, losses), localizer = next(trained), next(trained)
    fitted = [
        Fitted(
            next(trained) if stand_ins else network,
            fold.examples("train", concepts),
            fold.examples("val", concepts),
            fold.rows("val"),
        )
        for fold in folds
    ]
    names, testimony = [c.name for c in vocabulary.concepts], read_testimony(layout, params)
    factor, calibration = calibrate(fitted, recipe, judge=partial(testimony.bears_out, names=names))
    if calibration:
        held = np.concatenate([fold.decide(None).shown_present for fold in fitted])
        found = implications(names, held, testimony.entails)
        calibration = calibration.model_copy(update={"implications": found})
    if stand_ins:
        network.classifier.inverse_temperature *= factor
    save_decisions(fitted, calibration, layout.validation)

    write_json(layout.losses, losses)
    rows, extraction = corpus.rows("train"), read_json(layout.extraction)
    reduction = FeaturePCA.load(layout.pca / PCA_WEIGHTS, features.streams)
    export_bundle(
        ConceptDetector(reduction, network, localizer, fit_novelty(corpus, features)),
        layout.model,
        backbone=layout.backbone,
        examples=next(features.batches(rows)),
        labels=label_names(corpus.clips),
        concepts=concept_entries(
            vocabulary.concepts, classifier_of(network, examples), examples.mentions
        ),
        calibration=calibration,
        sampling=params.video.sampling,
        training=Training(
            longest_clip_s=max(extraction["durations_s"][row] for row in rows),
            precision=extraction["precision"],
            dead_feeds=learned_dead_feeds(
                [extraction["dead_feeds"][row] for row in rows],
                list(corpus.clips["label"].iloc[rows]),
            ),
        ),
        columns=params.data.columns,
        provenance={"vidcodex": __version__, "backbone": params.video.backbone, **recipe.flat()},
    )

    (shuffled,) = trained  # It has gone on training meanwhile.
    np.savez(layout.concept_baselines, shuffled=shuffled, rates=examples.label_rates())


def _train(
    corpus: Corpus,
    features: FeatureShards,
    folds: list[Corpus],
    concepts: ConceptMatrix,
    recipe: Recipe,
) -> Iterator[Any]:
    """Yield the network with its losses, the localizer, each fold's network, and a baseline."""
    examples, test = corpus.examples("train", concepts), corpus.inputs[corpus.rows("test")]

    def localizer() -> ConceptLocalizer | None:
        if recipe.train.bottleneck == "none":
            return None
        return train_localizer(examples, features, corpus.rows("train"), recipe)

    def stand_in(fold: Corpus) -> Network:
        return train_network(fold.examples("train", concepts), recipe)[0]

    jobs: list[Callable[[], Any]] = [
        partial(train_network, examples, recipe, on_epoch=partial(progress.report, "Training")),
        localizer,
        *(partial(stand_in, fold) for fold in folds),
        partial(shuffled_concepts, examples, test, recipe),
    ]
    if recipe.train.workers > 1 or ray_address():
        from vidcodex.ops.ray.train import fit_distributed

        yield fit_distributed(examples, recipe)
        del jobs[0]
    yield from train_in_parallel(*jobs)

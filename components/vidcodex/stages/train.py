"""Train the model, export it, and train its controls. One stage, so that torch loads once."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from vidcodex import __version__, progress
from vidcodex.concepts.vocabulary import Vocabulary
from vidcodex.dataset.split import label_names
from vidcodex.experiments.controls import train_controls
from vidcodex.experiments.corpus import reduce_corpus
from vidcodex.files import read_json, write_json
from vidcodex.model.calibration import calibrate
from vidcodex.model.examples import Examples
from vidcodex.model.export import ConceptDetector, concept_entries, export_bundle
from vidcodex.model.inference import classifier_of
from vidcodex.model.novelty import Novelty
from vidcodex.model.side_by_side import side_by_side
from vidcodex.model.timing import train_timer
from vidcodex.model.training import train_network
from vidcodex.ops.addresses import ray_address
from vidcodex.params import Params, Recipe
from vidcodex.scoring.manifest import Training
from vidcodex.stages.layout import Layout
from vidcodex.video.shards import EXTRACTION, FeatureShards


def run(layout: Layout, params: Params) -> None:
    recipe, vocabulary = Recipe.checked(read_json(layout.recipe)), Vocabulary.load(layout.concepts)
    features = FeatureShards(layout.features)
    corpus, reduction = reduce_corpus(pd.read_parquet(layout.clips), features)
    examples, validation = (corpus.examples(s, vocabulary.mentions) for s in ("train", "val"))

    (network, losses), timer = _train(examples, recipe)
    calibrate(network, validation)

    write_json(layout.losses, losses)
    rows, extraction = corpus.rows("train"), read_json(layout.features / EXTRACTION)
    novelty = Novelty(features.mean_appearance(rows), features.mean_appearance(corpus.rows("val")))
    export_bundle(
        ConceptDetector(reduction, network, timer, novelty),
        layout.model,
        backbone=layout.backbone,
        examples=next(features.batches(rows)),
        labels=label_names(corpus.clips),
        concepts=concept_entries(vocabulary.concepts, classifier_of(network, examples)),
        sampling=params.video.sampling,
        training=Training(
            longest_clip_s=max(extraction["durations_s"][row] for row in rows),
            precision=extraction["precision"],
        ),
        columns=params.data.columns,
        provenance={"vidcodex": __version__, "backbone": params.video.backbone, **recipe.flat()},
    )

    black_boxes, shuffled_concepts = train_controls(corpus, features, examples, validation, recipe)
    np.savez(
        layout.controls,
        black_boxes=black_boxes,
        shuffled_concepts=shuffled_concepts,
        concept_rates=examples.label_rates(),
    )


def _train(examples: Examples, recipe: Recipe) -> Iterable[Any]:
    """Give the network with its losses, and the timer."""
    if recipe.train.workers > 1 or ray_address():
        from vidcodex.ops.ray.distributed import fit_distributed

        return fit_distributed(examples, recipe), train_timer(examples, recipe)
    return side_by_side(
        partial(train_network, examples, recipe, on_epoch=partial(progress.report, "Training")),
        partial(train_timer, examples, recipe),
    )

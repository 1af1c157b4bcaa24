"""Train the controls, and store what they predict for the test clips."""

import numpy as np
import pandas as pd

from vidcodex.concepts.vocabulary import Vocabulary
from vidcodex.experiments.controls import train_controls
from vidcodex.experiments.corpus import reduce_corpus
from vidcodex.files import read_json
from vidcodex.params import Params, Recipe
from vidcodex.stages.layout import Layout
from vidcodex.video.shards import FeatureShards


def run(layout: Layout, params: Params) -> None:
    recipe = Recipe.checked(read_json(layout.recipe))
    features, mentions = FeatureShards(layout.features), Vocabulary.load(layout.concepts).mentions
    corpus, _ = reduce_corpus(pd.read_parquet(layout.clips), features)
    black_boxes, shuffled_concepts = train_controls(corpus, features, mentions, recipe)
    np.savez(
        layout.controls,
        black_boxes=black_boxes,
        shuffled_concepts=shuffled_concepts,
        concept_rates=corpus.examples("train", mentions).label_rates(),
    )

"""Build the vocabulary that the chosen recipe gives."""

import pandas as pd

from vidcodex.concepts.phrases import Phrases
from vidcodex.concepts.vocabulary import build_vocabulary
from vidcodex.files import read_json
from vidcodex.params import Params, Recipe
from vidcodex.stages.layout import Layout


def run(layout: Layout, params: Params) -> None:
    clips, recipe = pd.read_parquet(layout.clips), Recipe.checked(read_json(layout.recipe))
    vocabulary = build_vocabulary(Phrases.load(layout.phrases), clips, recipe.concepts)
    vocabulary.save(layout.concepts, clips)

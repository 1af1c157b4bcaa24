"""Parse, complete and embed the explanations."""

import pandas as pd

from vidcodex.concepts.phrases import find_phrases
from vidcodex.params import Params
from vidcodex.stages.layout import Layout


def run(layout: Layout, params: Params) -> None:
    clips, explanations = pd.read_parquet(layout.clips), pd.read_parquet(layout.explanations)
    find_phrases(clips, explanations, params.phrases).save(layout.phrases)

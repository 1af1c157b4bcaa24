"""Choose the recipe. Later stages read it from here alone, even when there are no trials."""

from dataclasses import replace

import pandas as pd

from vidcodex.files import read_json, write_json
from vidcodex.params import Params, Recipe
from vidcodex.stages.layout import Layout


def run(layout: Layout, params: Params) -> None:
    params = params.fixing(read_json(layout.fixed))
    searching = params.search.trials and params.search.space
    recipe = _search(layout, params) if searching else params.recipe
    write_json(layout.recipe, recipe.model_dump(mode="json"))


def _search(layout: Layout, params: Params) -> Recipe:
    from vidcodex.concepts.curate import resolve
    from vidcodex.concepts.curation import read_curation
    from vidcodex.concepts.phrases import Phrases
    from vidcodex.experiments.corpus import reduce_corpus
    from vidcodex.experiments.trial import TrialInputs, TrialResult
    from vidcodex.ops.search import search
    from vidcodex.ops.tracking import Tracker
    from vidcodex.video.shards import FeatureShards

    clips = pd.read_parquet(layout.clips)
    corpus, _ = reduce_corpus(clips, FeatureShards(layout.features))
    phrases, edits = resolve(read_curation(layout.curation), Phrases.load(layout.phrases), clips)
    phrases = replace(phrases, wordings=[])  # Only `resolve` needs those.
    inputs = TrialInputs(corpus, phrases, edits, corpus.probe())
    tracker = Tracker(layout.root, params.registry.name)
    with tracker.run("search") as parent:

        def record(number: int, recipe: Recipe, outcome: TrialResult | str) -> None:
            with tracker.run(f"trial {number}", parent=parent) as run:
                tracker.log(run, params=recipe.flat())
                if isinstance(outcome, str):
                    tracker.fail(run, outcome)
                else:
                    tracker.log(run, metrics=outcome.metrics, losses=outcome.losses)

        return search(params.recipe, params.search, inputs, record=record)

"""Make the paper's tables for a project."""

import tempfile
from dataclasses import replace
from pathlib import Path

import pandas as pd

from vidcodex.concepts.curation import read_curation
from vidcodex.concepts.edits import Edits, resolve
from vidcodex.concepts.phrases import Phrases, find_phrases, find_words
from vidcodex.data.annotations import Annotations
from vidcodex.data.validate import require_usable
from vidcodex.errors import InputError
from vidcodex.evaluation import ablation
from vidcodex.features.export import export_backbone
from vidcodex.features.shards import FeatureShards
from vidcodex.features.text_tower import PhraseEmbeddings, embed_phrases
from vidcodex.model.corpus import Corpus, fit_pca
from vidcodex.ops.mlflow.tracking import Tracker
from vidcodex.ops.ray.cluster import map_on_ray
from vidcodex.params import Params, Recipe
from vidcodex.pipeline.concepts import phrases_to_ground, read_phrases
from vidcodex.pipeline.features import write_features
from vidcodex.pipeline.layout import Layout
from vidcodex.pipeline.prepare import read_data
from vidcodex.pipeline.splits import store_splits
from vidcodex.reports.ablation_page import write_ablation
from vidcodex.utils import progress
from vidcodex.utils.files import read_json


def ablate(layout: Layout, params: Params, backbones: list[str]) -> pd.DataFrame:
    """With no `backbones`, open no video. Otherwise the first is the project's own."""
    if backbones and not read_phrases(layout):
        raise InputError("The tables vary how concepts come from explanations, and there are none.")
    if backbones:
        clips, phrases = pd.read_parquet(layout.clips), Phrases.load(layout.phrases)
    else:
        data = _without_test_clips(layout, params)
        clips = data.clips()
        phrases = find_phrases(clips, data.explanations(), params.phrases)
    words = find_words(phrases, clips, params.phrases)
    phrases, edits = resolve(read_curation(layout.curation), phrases, clips)
    texts, embedded = phrases_to_ground(phrases, edits), PhraseEmbeddings()
    corpora = {name: _corpus(layout, params, clips, texts, backbone=name) for name in backbones}
    if backbones and corpora[backbones[0]].inputs.embedding.size:
        texts = phrases_to_ground(words, Edits())
        embedded = embed_phrases(texts, backbone=backbones[0], graph=layout.backbone)
    phrases, words = (replace(found, wordings=[]) for found in (phrases, words))  # Done with.
    inputs = ablation.AblationInputs(clips, phrases, edits, words, corpora, embedded)

    recipe = Recipe.checked(read_json(layout.recipe)) if backbones else params.recipe
    plan = ablation.plan_tables(recipe, backbones)
    variants = ablation.variants_to_run(plan)
    results = progress.track(
        map_on_ray(ablation.run_variant, variants, inputs), "Ablating", total=len(variants)
    )
    tables = ablation.tabulate(plan, dict(zip(variants, results, strict=True)))
    clips_measured = sum(int(fold.clips["split"].eq("val").sum()) for fold in inputs.folds)
    write_ablation(
        layout.ablation,
        tables,
        figure=ablation.FIGURE,
        clips=clips_measured,
        text_only=not backbones,
    )
    _record(
        Tracker(layout.root, params.registry.name), tables, layout, params.updated(recipe.flat())
    )
    return tables


def _without_test_clips(layout: Layout, params: Params) -> Annotations:
    """Read the table alone. What it learns from must never be a test clip, now or later."""
    data = read_data(layout, params, with_videos=False)
    if data.splits["content"].ne("").any():  # A new name may be that of a test clip, or its copy.
        unknown = "no run has seen its video yet, so it may be a test clip"
        data = data.without(data.rows["was"] == "", unknown)
    require_usable(data)
    if data.splits["content"].eq("").all():
        store_splits(layout, data.splits)
    return replace(data, rows=data.rows[data.rows["split"] != "test"])


def _corpus(
    layout: Layout, params: Params, clips: pd.DataFrame, texts: list[str], *, backbone: str
) -> Corpus:
    if backbone == params.video.backbone:
        return Corpus.load(clips, layout.pca, layout.grounding)
    footage, videos = pd.read_parquet(layout.footage), layout.videos(params.data)
    with tempfile.TemporaryDirectory(dir=layout.features.parent) as scratch:
        graph, features = Path(scratch, "backbone.onnx"), Path(scratch, "features")
        export_backbone(params.video.with_backbone(backbone), graph)
        write_features(features, footage, videos, graph, params.video.sampling)
        fit_pca(clips, FeatureShards(features), Path(scratch))
        corpus = Corpus.load(clips, Path(scratch))  # A mapped file stays readable once deleted.
        if not corpus.inputs.embedding.size:
            return corpus
        return replace(corpus, phrases=embed_phrases(texts, backbone=backbone, graph=graph))


def _record(tracker: Tracker, tables: pd.DataFrame, layout: Layout, params: Params) -> None:
    with tracker.run("ablation") as parent:
        tracker.log(parent, params=params.flat())
        tracker.client.log_artifacts(parent, str(layout.ablation))
        for (table, row), cells in tables.groupby(["table", "row"], sort=False):
            by_measure = cells.set_index("measure")
            metrics = {**by_measure["mean"], **by_measure["spread"].add_suffix("_spread")}
            with tracker.run(f"{table.partition(':')[0]}: {row}", parent=parent) as run:
                tracker.log(run, metrics=metrics)

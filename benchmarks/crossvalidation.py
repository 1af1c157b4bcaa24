"""Compare designs without test clips: python benchmarks/crossvalidation.py PROJECT [--set K=V]

This is five-fold cross-validation over the training and validation clips of a project that has
run, with groups kept whole. Each fold weighs the views, groups and prunes anew, and there is no
search. Set `video` in the project's own params.yaml.
"""

import argparse
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import vidcodex
from vidcodex.concepts.edits import Edits
from vidcodex.concepts.phrases import Phrases, find_phrases
from vidcodex.data.folds import FOLDS, NO_FOLD
from vidcodex.data.footage import clips_at
from vidcodex.evaluation.ablation import validate
from vidcodex.evaluation.metrics import Metrics, mean_metrics
from vidcodex.features.backbone import Backbone
from vidcodex.features.shards import FeatureShards, write_shards
from vidcodex.features.text_tower import embed_phrases
from vidcodex.model.corpus import Corpus, fit_pca
from vidcodex.model.network import label_logits
from vidcodex.model.pca import FeaturePCA
from vidcodex.model.training import train_in_parallel, train_network
from vidcodex.params import Recipe, parse_settings
from vidcodex.pipeline.concepts import phrases_to_ground
from vidcodex.pipeline.prepare import labelled_clips
from vidcodex.search.trial import TrialInputs
from vidcodex.utils.parallel import map_on_cores
from vidcodex.video.frames import read_frames

# isort: split
from sklearn.model_selection import StratifiedGroupKFold


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("project", type=Path)
    add("--set", action="append", default=[], metavar="KEY=VALUE")
    add("--seeds", type=int, default=1, help="Each deals the folds anew.")
    add("--explained", type=int, help="Training clips a label that keep their text.")
    add("--clips", type=int, help="Training clips a label that stay.")
    add("--all", action="store_true", help="Deal the test clips too, for a final figure.")
    add("--reversed", action="store_true", help="How often does a reversed clip get another label?")
    add("--ungrounded", action="store_true", help="Leave the text tower out.")
    options = parser.parse_args()
    project = vidcodex.Project(options.project)
    backward = reversed_features(project) if options.reversed else None
    jobs, sizes = [], []
    for seed in range(options.seeds):
        recipe = project.params.recipe.updated({"seed": seed, **parse_settings(options.set)})
        for fold in folds_of(project, options, seed):
            phrases = phrases_of(project, fold, anew=bool(options.all or options.clips))
            fold, phrases = keep_explained(fold, phrases, options.explained or len(fold))
            corpus, pca = corpus_of(project, fold, None if options.ungrounded else phrases)
            other = replace(corpus, inputs=pca.transform(backward)) if backward else None
            jobs.append(partial(measure, corpus, phrases, recipe, other))
            sizes.append(len(corpus.rows("val")))
    results = mean_metrics(list(train_in_parallel(*jobs)), sizes)
    sys.stdout.write(pd.Series(results).round(3).to_string() + "\n")


def folds_of(
    project: vidcodex.Project, options: argparse.Namespace, seed: int
) -> list[pd.DataFrame]:
    """Give the clips five times, each with its held-out clips as the validation split."""
    clips, folds = labelled_clips(project.layout), []
    dealt = clips if options.all else clips[clips["split"] != "test"]
    dealer = StratifiedGroupKFold(5, shuffle=True, random_state=seed)
    for learned, held in dealer.split(dealt, dealt["label"], dealt["unit"]):
        training = dealt.iloc[learned].sample(frac=1, random_state=seed)
        kept = training.groupby("label").head(options.clips or len(training)).index
        split = pd.Series("test", clips.index)
        split[kept], split[dealt.index[held]] = "train", "val"
        folds.append(clips.assign(split=split))
    return folds


def phrases_of(project: vidcodex.Project, fold: pd.DataFrame, *, anew: bool) -> Phrases:
    if not anew:
        return Phrases.load(project.layout.phrases)
    return find_phrases(fold, pd.read_parquet(project.layout.explanations), project.params.phrases)


def keep_explained(
    clips: pd.DataFrame, phrases: Phrases, count: int
) -> tuple[pd.DataFrame, Phrases]:
    """Take the explanations from all but `count` of each label's training clips."""
    training = clips[clips["split"] == "train"].sample(frac=1, random_state=0)
    kept = ~clips.index.isin(training.index[training.groupby("label").cumcount() >= count])
    explained_by = phrases.explained_by.multiply(kept[:, None]).tocsr()
    return clips.assign(explained=clips["explained"] & kept), replace(
        phrases, explained_by=explained_by
    )


def corpus_of(
    project: vidcodex.Project, fold: pd.DataFrame, phrases: Phrases | None = None
) -> tuple[Corpus, FeaturePCA]:
    """Reduce the features as a project would, for which the held-out clips are test clips."""
    layout, features = project.layout, FeatureShards(project.layout.features)
    inner = fold.assign(split=fold["split"].replace("val", "test"))
    training, inner["fold"] = inner[inner["split"] == "train"], NO_FOLD
    dealt = StratifiedGroupKFold(FOLDS).split(training, training["label"], training["unit"])
    for number, (_, held) in enumerate(dealt):
        inner.loc[training.index[held], "fold"] = number
    with tempfile.TemporaryDirectory() as scratch:
        pca = fit_pca(inner, features, Path(scratch))
        corpus = Corpus.load(fold, Path(scratch))
    if phrases and features.streams.embedding:
        texts, name = phrases_to_ground(phrases, Edits()), project.params.video.backbone
        corpus = replace(corpus, phrases=embed_phrases(texts, backbone=name, graph=layout.backbone))
    return corpus, pca


def reversed_features(project: vidcodex.Project) -> FeatureShards:
    layout, params, backbone = project.layout, project.params, Backbone(project.layout.backbone)
    clips = clips_at(pd.read_parquet(layout.footage), layout.videos(params.data))
    frames = (read_frames(clip, params.video.sampling) for clip in clips)
    rows = map_on_cores(lambda f: backbone.features(replace(f, samples=f.samples[::-1])), frames)
    folder, shape = layout.features.with_name("reversed"), (params.video.frames, backbone.width)
    write_shards(folder, rows, shape=shape, streams=backbone.streams)
    return FeatureShards(folder)


def measure(corpus: Corpus, phrases: Phrases, recipe: Recipe, backward: Corpus | None) -> Metrics:
    inputs = TrialInputs([(corpus, corpus.probe())], phrases, Edits())
    (concepts,) = inputs.concepts(recipe.concepts)
    metrics = validate(corpus, concepts, recipe) | {"concepts": len(concepts.phrases)}
    if backward:
        network, _ = train_network(corpus.examples("train", concepts), recipe)
        answers = label_logits(network, backward.inputs[corpus.rows("val")]).argmax(axis=1)
        metrics["reversed"] = float(np.mean(answers != corpus.labels("val")))
    return metrics


if __name__ == "__main__":
    main()

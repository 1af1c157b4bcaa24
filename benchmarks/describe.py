"""What descriptions cost in accuracy: python benchmarks/describe.py PROJECT CURATION [--seeds N]

This is five-fold cross-validation over all clips of a project that has run, with groups kept whole
and no explanation read. It is for a final figure, since test clips are dealt too.
"""

import argparse
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

import vidcodex
from vidcodex.concepts.curation import read_curation, read_descriptions
from vidcodex.concepts.descriptions import BACKGROUND, with_descriptions
from vidcodex.concepts.entailment import load_entailment
from vidcodex.concepts.vocabulary import Vocabulary
from vidcodex.data.split import label_names
from vidcodex.evaluation.ablation import validate
from vidcodex.evaluation.metrics import mean_metrics
from vidcodex.features.text_tower import embed_phrases
from vidcodex.model.training import train_in_parallel

# isort: split
from crossvalidation import corpus_of, folds_of

MODELS = {"labels alone": {"train.bottleneck": "none"}, "described": {}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("curation", type=Path)
    parser.add_argument("--seeds", type=int, default=1, help="Each deals the folds anew.")
    options = parser.parse_args(namespace=argparse.Namespace(all=True, clips=None))
    project = vidcodex.Project(options.project)
    layout, params, clips = project.layout, project.params, pd.read_parquet(project.layout.clips)
    descriptions = read_descriptions(read_curation(options.curation), label_names(clips))
    entails, texts = load_entailment(params.phrases.entailment), [*descriptions, *BACKGROUND]
    concepts = with_descriptions(Vocabulary.empty(len(clips)), descriptions, entails).for_training()
    embedded = embed_phrases(texts, backbone=params.video.backbone, graph=layout.backbone)

    folds = [
        (seed, replace(corpus_of(project, fold.assign(explained=False))[0], phrases=embedded))
        for seed in range(options.seeds)
        for fold in folds_of(project, options, seed)
    ]
    for name, settings in MODELS.items():
        jobs = (
            partial(validate, fold, concepts, params.recipe.updated({"seed": seed, **settings}))
            for seed, fold in folds
        )
        sizes = [len(fold.rows("val")) for _, fold in folds]
        found = mean_metrics(list(train_in_parallel(*jobs)), sizes)
        sys.stdout.write(
            f"{name}: {found['accuracy']:.1%} right, {found['explained']:.0%} explained\n"
        )


if __name__ == "__main__":
    main()

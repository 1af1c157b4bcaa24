"""Compare designs without test clips: python benchmarks/crossvalidation.py PROJECT [--set K=V]

This is five-fold cross-validation over the training and validation clips of a project that has
run. Grouping and pruning are redone in each fold. Set `video` in the project's own params.yaml.
"""

import argparse
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pandas as pd

import vidcodex
from vidcodex.concepts.edits import Edits
from vidcodex.concepts.phrases import Phrases
from vidcodex.evaluation.ablation import validate
from vidcodex.features.shards import FeatureShards
from vidcodex.model.corpus import Corpus, fit_pca
from vidcodex.params import parse_settings
from vidcodex.search.trial import TrialInputs

# isort: split
from sklearn.model_selection import StratifiedGroupKFold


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument(
        "--explained", type=int, help="Training clips a label that keep their text."
    )
    arguments = parser.parse_args()
    project = vidcodex.Project(arguments.project)
    layout, recipe = project.layout, project.params.recipe.updated(parse_settings(arguments.set))
    clips, phrases = pd.read_parquet(layout.clips), Phrases.load(layout.phrases)
    known, results = clips[clips["split"] != "test"], []
    for _, held_out in StratifiedGroupKFold(5, shuffle=True, random_state=0).split(
        known, known["label"], known["unit"]
    ):
        clips.loc[known.index, "split"] = "train"
        clips.loc[known.index[held_out], "split"] = "val"
        fold, texts = keep_explained(clips, phrases, arguments.explained or len(clips))
        with tempfile.TemporaryDirectory() as scratch:
            fit_pca(fold, FeatureShards(layout.features), Path(scratch))
            corpus = Corpus.load(fold, Path(scratch), layout.grounding)
        inputs = TrialInputs([(corpus, corpus.probe())], texts, Edits())
        (concepts,) = inputs.concepts(recipe.concepts)
        results.append(validate(corpus, concepts, recipe) | {"concepts": len(concepts.phrases)})
    sys.stdout.write(pd.DataFrame(results).mean().round(3).to_string() + "\n")


if __name__ == "__main__":
    main()

"""Measure what the search gains: python benchmarks/search.py PROJECT [--trials 20] [--seeds 3]

The project must have run. For each seed this searches, and then measures the defaults, the winner
and the trial with the best objective on the test clips. It changes nothing in the project.
"""

import argparse
import sys
import time
from dataclasses import replace
from pathlib import Path

import pandas as pd

import vidcodex
from vidcodex.evaluation.ablation import validate
from vidcodex.model.corpus import Corpus
from vidcodex.ops.ray.tune import search
from vidcodex.pipeline.prepare import labelled_clips
from vidcodex.pipeline.search import read_trial_inputs
from vidcodex.search.results import select_winner
from vidcodex.search.trial import objective


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    project = vidcodex.Project(arguments.project)
    inputs, rows = read_trial_inputs(project.layout), []
    swapped = labelled_clips(project.layout).replace({"split": {"test": "val", "val": "test"}})
    on_test = Corpus.load(swapped, project.layout.pca, project.layout.grounding)
    final = replace(inputs, folds=[(on_test, on_test.probe())])

    for seed in range(arguments.seeds):
        params = project.params.updated({"seed": seed, "search.trials": arguments.trials})
        started = time.monotonic()
        trials = search(params.recipe, params.search, inputs, known=[], record=lambda trial: None)
        results, stopped = select_winner("", trials), [t.status for t in trials].count("stopped")
        seconds = time.monotonic() - started
        sys.stdout.write(f"Seed {seed}: {seconds:.0f} s, {stopped} stopped. {results.conclusion}\n")
        best = max((t for t in trials if t.status == "finished"), key=lambda t: t.objective)
        compared = {"defaults": trials[0], "winner": trials[results.winner - 1], "best": best}
        for name, trial in compared.items():
            recipe = params.recipe.updated(trial.values)
            (concepts,) = final.concepts(recipe.concepts)
            metrics, size = validate(on_test, concepts, recipe), len(concepts.phrases)
            scores = {"objective on val": trial.objective, "objective": objective(metrics, size)}
            rows.append({"recipe": name, **scores, **metrics, "concepts": size})
    sys.stdout.write(pd.DataFrame(rows).groupby("recipe").mean().T.round(3).to_string() + "\n")


if __name__ == "__main__":
    main()

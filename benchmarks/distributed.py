"""Compare DDP with one worker: python benchmarks/distributed.py PROJECT [--workers 2] [--seeds 3]

The project must have run. This prints the mean and the standard deviation of each measure on the
first fold's validation clips, and changes nothing in the project.
"""

import argparse
import sys
import time
from pathlib import Path

import pandas as pd

import vidcodex
from vidcodex.model.training import train_network
from vidcodex.ops.ray.train import fit_distributed
from vidcodex.pipeline.search import read_trial_inputs
from vidcodex.search.trial import TrialEvaluator


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    project = vidcodex.Project(arguments.project)
    inputs, recipe, rows = read_trial_inputs(project.layout), project.params.recipe, []
    evaluator = TrialEvaluator(inputs.folds[0][0], inputs.concepts(recipe.concepts)[0], recipe)
    for seed in range(arguments.seeds):
        for workers in (1, arguments.workers):
            variant = recipe.updated({"seed": seed, "train.workers": workers})
            started = time.monotonic()
            if workers > 1:
                network, _ = fit_distributed(evaluator.training, variant)
            else:
                network, _ = train_network(evaluator.training, variant)
            seconds = time.monotonic() - started
            metrics = evaluator.evaluate(network).metrics
            rows.append({"workers": workers, **metrics, "seconds": seconds})
    table = pd.DataFrame(rows).groupby("workers").agg(["mean", "std"]).T.unstack()
    sys.stdout.write(table.round(3).to_string() + "\n")


if __name__ == "__main__":
    main()

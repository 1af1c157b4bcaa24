"""Measure a project's model over several seeds: python benchmarks/model.py PROJECT [--paper]

Each seed is a whole run, search included. This prints the mean and the standard deviation of each
figure in reports/metrics.json.
"""

import argparse
import sys
from pathlib import Path

import pandas as pd

import vidcodex
from vidcodex.params import PAPER_MODEL, parse_settings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--paper", action="store_true", help="Train the paper's joint model.")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    fixed = {**(PAPER_MODEL if arguments.paper else {}), **parse_settings(arguments.set)}
    project = vidcodex.Project(arguments.project)
    runs = [project.run({**fixed, "seed": seed}).metrics for seed in range(arguments.seeds)]
    table = pd.json_normalize(runs).drop(columns=["format", "reasons.verdict"]).astype(float)
    sys.stdout.write(pd.concat([table, table.agg(["mean", "std"])]).T.round(3).to_string() + "\n")


if __name__ == "__main__":
    main()

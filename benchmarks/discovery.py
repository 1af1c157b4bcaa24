"""Measure concept discovery on a table: python benchmarks/discovery.py TABLE [--preset paper]

Each of five folds is held out of discovery in turn. A logistic regression then predicts its labels
from the concept matrix alone.
"""

import argparse
import json
import sys
import time
from pathlib import Path

import pandas as pd

import vidcodex  # noqa: F401  # Switches telemetry off.
from vidcodex.concepts.curate import Edits
from vidcodex.concepts.discovery import discover_concepts
from vidcodex.concepts.phrases import find_phrases
from vidcodex.dataset.clean import read_annotations
from vidcodex.params import Params, parse_settings, preset_params

# isort: split
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold


def measure(clips: pd.DataFrame, explanations: pd.DataFrame, params: Params) -> dict[str, float]:
    training, labels = (clips["split"] == "train").to_numpy(), clips["label"]
    hidden = clips.assign(label=labels.where(training))
    phrases = find_phrases(hidden, explanations, params.phrases)
    started = time.perf_counter()
    matrix = discover_concepts(phrases, hidden, params.concepts, Edits()).vocabulary.matrix
    seconds = time.perf_counter() - started
    model = LogisticRegression(C=5, max_iter=1000).fit(matrix[training], labels[training])
    return {
        "accuracy": model.score(matrix[~training], labels[~training]),
        "coverage": matrix[~training].any(axis=1).mean(),
        "concepts": matrix.shape[1],
        "regroup_and_prune_s": seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--preset", default="fast")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    params = preset_params(arguments.preset, parse_settings(arguments.set))
    data = read_annotations(arguments.table, params.data)
    clips, results = data.clips(), []
    for training, _ in StratifiedKFold(5, shuffle=True, random_state=0).split(
        clips, clips["label"]
    ):
        split = pd.Series("train", training).reindex(clips.index, fill_value="test")
        results.append(measure(clips.assign(split=split), data.explanations(), params))
    sys.stdout.write(json.dumps(pd.DataFrame(results).mean().round(3).to_dict()) + "\n")


if __name__ == "__main__":
    main()

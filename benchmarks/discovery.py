"""Measure concept discovery on a table: python benchmarks/discovery.py TABLE [--preset paper]

Each of five folds is held out of discovery in turn. A logistic regression then predicts its labels
from the concept matrix alone.
"""

import argparse
import json
import re
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

import vidcodex  # noqa: F401  # Switches telemetry off.
from vidcodex.concepts.discovery import discover_concepts
from vidcodex.concepts.edits import Edits
from vidcodex.concepts.entailment import load_entailment
from vidcodex.concepts.guards import restate_labels
from vidcodex.concepts.phrases import find_phrases
from vidcodex.data.annotations import Annotations
from vidcodex.data.clean import read_annotations
from vidcodex.params import Params, parse_settings, preset_params

# isort: split
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

Opposites = Sequence[Sequence[str]]  # Pairs of regular expressions.


def cross_validate(data: Annotations, params: Params, *, opposites: Opposites = ()) -> pd.Series:
    clips, results = data.clips(), []
    for training, _ in StratifiedKFold(5, shuffle=True, random_state=0).split(
        clips, clips["label"]
    ):
        split = pd.Series("train", training).reindex(clips.index, fill_value="test")
        results.append(_measure(clips.assign(split=split), data.explanations(), params, opposites))
    return pd.DataFrame(results).mean()


def _measure(
    clips: pd.DataFrame, explanations: pd.DataFrame, params: Params, opposites: Opposites
) -> dict[str, float]:
    training, labels = (clips["split"] == "train").to_numpy(), clips["label"]
    hidden = clips.assign(label=labels.where(training))
    phrases = find_phrases(hidden, explanations, params.phrases)
    started = time.perf_counter()
    entails = load_entailment(params.phrases.entailment)
    found = discover_concepts(phrases, hidden, params.concepts, Edits(), entails=entails)
    vocabulary = found.vocabulary
    seconds, matrix = time.perf_counter() - started, vocabulary.matrix
    model = LogisticRegression(alpha=0.2, max_iter=1000).fit(matrix[training], labels[training])
    commonest = [concept.phrases[0] for concept in vocabulary.concepts]
    return {
        "accuracy": model.score(matrix[~training], labels[~training]),
        "coverage": matrix[~training].any(axis=1).mean(),
        "concepts": matrix.shape[1],
        "verdicts": sum(restate_labels(commonest, list(labels.unique()))),
        "mixed": sum(_mixes(concept.phrases, opposites) for concept in vocabulary.concepts),
        "regroup_and_prune_s": seconds,
    }


def _mixes(phrases: list[str], opposites: Opposites) -> bool:
    def holds(pattern: str, other: str) -> bool:
        return any(re.search(pattern, text) and not re.search(other, text) for text in phrases)

    return any(holds(one, other) and holds(other, one) for one, other in opposites)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--preset", default="fast")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    params = preset_params(arguments.preset, parse_settings(arguments.set))
    results = cross_validate(read_annotations(arguments.table, params.data), params).drop("mixed")
    sys.stdout.write(json.dumps(results.round(3).to_dict()) + "\n")


if __name__ == "__main__":
    main()

"""Measure each departure from the paper's discovery: python benchmarks/departures.py TABLE

Each row undoes one departure, and is cross-validated as in discovery.py. `--opposites` names a CSV
file whose columns `one` and `other` hold regular expressions for phrases of opposite meaning.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from unittest import mock

import pandas as pd
from discovery import cross_validate

from vidcodex.concepts.complete import Wording
from vidcodex.concepts.extract import extract_by_paper_rules
from vidcodex.concepts.group import label_distance
from vidcodex.concepts.guards import Stance
from vidcodex.concepts.prune import prune
from vidcodex.data.clean import read_annotations
from vidcodex.params import PRESETS, parse_settings, preset_params
from vidcodex.utils.cache import cache_folder

WORDING_OF, PAPER = Wording.of, preset_params("paper").concepts

# The names within vidcodex.concepts that are replaced, and the parameters that take the preset's.
UNDONE: dict[str, tuple[dict[str, object], list[str]]] = {
    "nothing": ({}, []),
    "extraction": ({"parse.extract_statements": extract_by_paper_rules}, []),
    "completion": (
        {
            "complete.Wording.of": lambda doc, guarded: WORDING_OF(doc, guarded=False),
            "complete.MIN_STANDALONE_SHARE": -1,
        },
        [],
    ),
    "text distance": ({"anchors.FOCUS_WEIGHT": 0, "phrases.as_meant": lambda own, said: own}, []),
    "label distance": (
        {
            "group.label_distance": lambda c, alpha, method: label_distance(
                c, alpha=alpha, method="paper"
            )
        },
        ["concepts.lambda", "concepts.threshold"],
    ),
    "opposites": ({"guards.Contrasts.stance": lambda self, phrase: Stance()}, []),
    "grouping": ({"group.CENTRE_SHARE": 0}, []),
    "restatements": ({"phrases.restate_labels": lambda texts, labels: [False] * len(texts)}, []),
    "information": (
        {"discovery.prune": lambda held, labels, params: prune(held, labels, PAPER)},
        [],
    ),
}


@contextmanager
def replacing(names: dict[str, object]) -> Iterator[None]:
    """Use a cache apart, or later runs would get what the replaced code gave."""
    with ExitStack() as stack:
        cache = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        cache_folder("parsers").mkdir(parents=True, exist_ok=True)
        (cache / "parsers").symlink_to(cache_folder("parsers"))
        stack.enter_context(mock.patch.dict(os.environ, VIDCODEX_CACHE=str(cache)))
        for name, stand_in in names.items():
            stack.enter_context(mock.patch(f"vidcodex.concepts.{name}", stand_in))
        yield


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--opposites", type=Path)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    params = preset_params("fast", parse_settings(arguments.set))
    pairs = pd.read_csv(arguments.opposites).to_numpy().tolist() if arguments.opposites else []
    measure = partial(
        cross_validate, read_annotations(arguments.table, params.data), opposites=pairs
    )
    rows = {}
    for departure, (names, settings) in UNDONE.items():
        with replacing(names):
            rows[departure] = measure(params.updated({s: PRESETS["paper"][s] for s in settings}))
    table = pd.DataFrame(rows).T.drop(columns=[] if pairs else "mixed")
    sys.stdout.write(table.round(3).to_string() + "\n")


if __name__ == "__main__":
    main()

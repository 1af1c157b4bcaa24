"""Out-of-fold predictions for a model. They calibrate it, and show its mistakes in the report."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidcodex.concepts.vocabulary import ConceptMatrix
from vidcodex.model.calibration import fit_inverse_temperature
from vidcodex.model.corpus import Corpus
from vidcodex.model.network import Network, classifier_of, encode, label_logits
from vidcodex.scoring.decision import Decisions, decide
from vidcodex.utils.stats import rows_of

Fitted = tuple[Network, Corpus]  # A network, and the fold whose training clips it learned from.


def pooled_inverse_temperature(folds: Sequence[Fitted]) -> float:
    """Fit one temperature to all folds' validation clips."""
    logits = [label_logits(network, fold.inputs[fold.rows("val")]) for network, fold in folds]
    labels = [fold.labels("val") for _, fold in folds]
    return fit_inverse_temperature(np.concatenate(logits), np.concatenate(labels))


def save_decisions(folds: Sequence[Fitted], concepts: ConceptMatrix, path: Path) -> None:
    """Store what each network decides on its validation clips, in the order of their `rows`."""
    parts = []
    for network, fold in folds:
        classifier = classifier_of(network, fold.examples("train", concepts))
        parts.append(vars(decide(encode(network, fold.inputs[fold.rows("val")]), classifier)))
    joined = Decisions(**{name: np.concatenate([p[name] for p in parts]) for name in parts[0]})
    rows: NDArray[np.intp] = np.concatenate([fold.rows("val") for _, fold in folds])
    np.savez(path, rows=np.sort(rows), **vars(rows_of(joined, rows.argsort())))

"""CoDEX step 5: keep the few groups that hold most of the information about the label."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from vidcodex.concepts.information import (
    held_out_curve,
    plug_in_information,
    select,
    select_by_plug_in,
)
from vidcodex.params import ConceptParams

TARGET_COVERAGE = 0.97


@dataclass(frozen=True)
class Pruning:
    kept: list[int]
    curve: list[float]  # The bits a clip that the first 0, 1, 2... groups hold.


def prune(presence: csc_array, labels: NDArray[np.intp], params: ConceptParams) -> Pruning:
    """Pick groups greedily until they hold γ of the label information."""
    if params.method == "paper":
        return _prune_by_plug_in(presence, labels, params)
    curve = held_out_curve(presence, labels, limit=params.max_concepts)
    needed = max(int(np.argmax(curve >= params.gamma * curve.max())), 1)
    steps = select(presence, labels, np.ones(len(labels), bool))
    kept = [column for column, _ in islice(steps, needed)]
    return Pruning(_cover(presence, labels, kept, params), curve.tolist())


def _prune_by_plug_in(
    presence: csc_array, labels: NDArray[np.intp], params: ConceptParams
) -> Pruning:
    target = params.gamma * plug_in_information(presence, labels) - 1e-9
    kept, curve = [], [0.0]
    for column, bits in islice(select_by_plug_in(presence, labels), params.max_concepts):
        kept.append(column)
        curve.append(bits)
        if bits >= target:
            break
    return Pruning(kept, curve)


def _cover(
    presence: csc_array, labels: NDArray[np.intp], kept: list[int], params: ConceptParams
) -> list[int]:
    """Add groups until γ of TARGET_COVERAGE of each label's clips hold one.

    With two labels, one concept may hold all the information, yet users want each defect named.
    """
    kept = list(kept)
    while len(kept) < params.max_concepts:
        bare = presence[:, kept].sum(axis=1) == 0
        covered = 1 - np.bincount(labels, bare) / np.bincount(labels)
        wanting = bare & (covered < params.gamma * TARGET_COVERAGE)[labels]
        newly_covered = presence.T @ wanting.astype(np.float32)
        if newly_covered.max() < params.min_support:
            break
        kept.append(int(newly_covered.argmax()))
    return kept

"""Where groups abound, let pruning choose among those that video shows best.

Text alone cannot tell "a horse is running" from "music plays", but a model can see only the first.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from vidcodex.concepts.candidates import Candidates
from vidcodex.params import ConceptParams

# From [clips, groups] mentions to a score for each group. Higher is easier to see.
Visibility = Callable[[csc_array], NDArray[np.float64]]

# Of the places. A label whose signs are all subtle still gets concepts of its own.
RESERVED_SHARE = 0.5


def shortlist(
    candidates: Candidates, params: ConceptParams, visibility: Visibility | None
) -> NDArray[np.intp]:
    """Give the numbers of up to `params.shortlist` eligible groups."""
    eligible, places = candidates.eligible, params.shortlist
    if visibility is None or places is None or len(eligible) <= places:
        return eligible
    ranked = eligible[np.argsort(-visibility(candidates.mentions[:, eligible]), kind="stable")]

    members = np.eye(len(candidates.label_names))[candidates.labels]
    rates = candidates.presence[:, ranked].T @ (members / members.sum(axis=0))
    reserved = np.zeros(len(ranked), bool)
    for own in (rates > rates.sum(axis=1, keepdims=True) / 2).T:
        reserved |= own & (own.cumsum() <= RESERVED_SHARE * places / members.shape[1])
    return np.sort(np.concatenate([ranked[reserved], ranked[~reserved]])[:places])

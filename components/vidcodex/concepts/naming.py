"""Name a group by its clearest phrase, and give the name a readable id."""

import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from vidcodex.concepts.opposites import Side
from vidcodex.concepts.phrases import Phrases

# A step of 0.1 in similarity to the group's centre weighs as much as a factor of 6 in clarity.
CENTRALITY_WEIGHT = 18.0
COST_PER_WORD = 0.15
COST_OF_OVERCLAIMING = 3.0  # Saying "a woman" or "left" where most of the group does not.


def clearest(phrases: Phrases, members: NDArray[np.intp], counts: NDArray[np.float64]) -> str:
    """Choose a short, full sentence that people really wrote, close to what the group says."""
    anchors = phrases.anchors
    anchored = members[anchors.phrases[anchors.nearest[members]] == members]
    candidates = anchored if len(anchored) else members
    vectors = anchors.vectors[anchors.nearest[candidates]]
    centre = counts[candidates] @ vectors
    words = np.array([len(phrases.texts[index].split()) for index in candidates])
    taken = Counter[Side]()
    for index in members:
        taken.update(dict.fromkeys(phrases.stances[index], int(counts[index])))
    rare = {side for side, count in taken.items() if 2 * count < counts[members].sum()}
    overclaims = np.array([len(phrases.stances[index] & rare) for index in candidates])
    merit = (
        np.log(phrases.clarity[candidates])
        + CENTRALITY_WEIGHT * (vectors @ centre) / np.linalg.norm(centre)
        - COST_PER_WORD * words
        - COST_OF_OVERCLAIMING * overclaims
    )
    return phrases.texts[candidates[merit.argmax()]]


def slug(name: str, taken: set[str]) -> str:
    base = "-".join(re.findall(r"[^\W_]+", name.lower())) or "concept"
    numbered = (f"{base}-{number}" for number in range(2, len(taken) + 3))
    return next(candidate for candidate in (base, *numbered) if candidate not in taken)

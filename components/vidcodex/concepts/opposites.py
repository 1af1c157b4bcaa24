"""Keep opposites apart. Sentence embeddings put "swung" right beside "did not swing"."""

import numpy as np
from numpy.typing import NDArray

from vidcodex.concepts.assertion import NEGATIONS

# General English, with the two sides of each contrast.
CONTRASTS = [
    ("in inside into within through indoors", "out outside outdoors"),
    ("in inside into within through", "above below over under beneath"),
    ("above over high higher top upper", "below under beneath low lower bottom"),
    ("up upward upwards rise rises rose rising", "down downward downwards fall falls fell falling"),
    ("left", "right"),
    ("on onto", "off"),
    ("front forward forwards ahead", "back backward backwards behind"),
    ("toward towards near", "away far"),
    ("before early", "after late"),
    ("first", "second third last"),
    ("open opens opened opening", "close closes closed closing shut"),
    ("start starts started starting", "stop stops stopped stopping"),
    ("enter enters entered entering", "exit exits exited exiting leaves leaving"),
    ("push pushes pushed pushing", "pull pulls pulled pulling"),
    ("hit hits hitting", "miss misses missed missing"),
    ("catch catches caught catching", "drop drops dropped dropping"),
    ("win wins won winning", "lose loses lost losing"),
    ("fast quickly", "slow slowly"),
    ("big large long tall", "small little short tiny"),
    ("full", "empty"),
    ("tight", "loose"),
    ("hot warm", "cold cool"),
    ("wet", "dry"),
    ("clean", "dirty"),
    ("straight", "bent crooked"),
    ("good correct correctly", "bad wrong incorrect incorrectly"),
    ("fair", "foul"),
    ("present", "absent missing"),
]
SIDES = [(frozenset(one.split()), frozenset(other.split())) for one, other in CONTRASTS]


def stances(phrases: list[str]) -> NDArray[np.uint32]:
    """Give each phrase two bit masks: the contrasts whose first side it takes, and whose second.

    Bit 0 is negation, on which every phrase takes a side.
    """
    masks = np.zeros((len(phrases), 2), np.uint32)
    for index, phrase in enumerate(phrases):
        words = set(phrase.split())
        sides = [0, 0]
        sides[bool(words & NEGATIONS)] = 1
        for bit, (one, other) in enumerate(SIDES, start=1):
            if words.isdisjoint(one) != words.isdisjoint(other):
                sides[words.isdisjoint(one)] |= 1 << bit
        masks[index] = sides
    return masks


def opposed(one: NDArray[np.uint32], other: NDArray[np.uint32]) -> NDArray[np.bool_]:
    """Tell which stances take opposite sides of some contrast. The arrays broadcast."""
    return ((one[..., 0] & other[..., 1]) | (one[..., 1] & other[..., 0])) != 0

"""From concept probabilities to a label, and the concepts that are shown as its reasons.

Shapes: N clips, T frames, K concepts, L labels. Trials and bundles both decide through this code.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

MAX_SHOWN = 3
# People mention only some of what they see, so a concept that is there may score well below 0.5.
# It counts as present once it has come this much of the way from its usual rate to certainty.
PRESENCE_MARGIN = 0.1
MIN_SHARE_OF_STRONGEST = 0.05  # A concept that counts for less is no reason.
FLAT_LOGITS = 1.0  # A concept whose frames differ by less than this holds for the whole clip.


@dataclass(frozen=True)
class Classifier:
    """A label's logit is its base plus the sum of weight × attention × probability."""

    run: Callable[[Floats], tuple[Floats, Floats]]  # [N, K] to logits [N, L] and attention [N, K].
    weights: Floats  # [L, K]
    rates: Floats  # [K], the share of training clips that hold each concept.


@dataclass(frozen=True)
class Decisions:
    concepts: Floats  # [N, K] probabilities
    attention: Floats  # [N, K]
    logits: Floats  # [N, L]
    labels: NDArray[np.intp]  # [N]
    contributions: Floats  # [N, K], signed, to the logit of the predicted label
    shown: NDArray[np.bool_]  # [N, K]


def decide(concepts: Floats, classifier: Classifier) -> Decisions:
    """Predict, and show the present concepts that count most for the predicted label."""
    logits, attention = classifier.run(concepts)
    labels = logits.argmax(axis=1)
    contributions = classifier.weights[labels] * attention * concepts
    present = concepts >= classifier.rates + PRESENCE_MARGIN * (1 - classifier.rates)
    floor = MIN_SHARE_OF_STRONGEST * contributions.max(axis=1, keepdims=True).clip(min=0)
    reasons = present & (contributions > floor)
    shown = reasons & strongest(np.where(reasons, contributions, 0), MAX_SHOWN)
    return Decisions(concepts, attention, logits, labels, contributions, shown)


def strongest(scores: Floats, count: int | NDArray[np.intp]) -> NDArray[np.bool_]:
    """Mark the `count` highest scores of each row. `count` may differ by row."""
    ranks = np.argsort(-scores, axis=1, kind="stable").argsort(axis=1)
    return ranks < np.reshape(count, (-1, 1))


def time_span(frame_logits: Floats, edges_s: NDArray[np.float64]) -> tuple[float, float]:
    """Give the stretch around a concept's peak where its [T] logits stay above half height."""
    peak, height = int(frame_logits.argmax()), np.ptp(frame_logits)
    low = np.flatnonzero(frame_logits < frame_logits[peak] - max(height / 2, FLAT_LOGITS))
    first = low[low < peak].max(initial=-1) + 1
    end = low[low > peak].min(initial=len(frame_logits))
    return float(edges_s[first]), float(edges_s[end])

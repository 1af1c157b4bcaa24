"""When a concept happens, from the belief in it after each frame."""

import numpy as np
from numpy.typing import NDArray

from vidcodex.scoring.decision import Floats

MIN_SHARE_OF_SURPRISE = 0.1


def time_span(
    belief: Floats, edges_s: NDArray[np.float64], *, surprise: float
) -> tuple[float, float]:
    """Centre a span on the frame where `belief` has climbed halfway. A slow climb makes it wider.

    `surprise` is how far the concept's probability is above its usual score. If the climb accounts
    for little of that, the concept is in the clip's look, and the span is the whole clip.
    """
    if _climb(belief).max() <= MIN_SHARE_OF_SURPRISE * max(surprise, 0):
        return float(edges_s[0]), float(edges_s[-1])
    early, middle, late = (frame_reaching(belief, part) for part in (0.25, 0.5, 0.75))
    reach = min((late - early) // 2, middle, len(belief) - 1 - middle)
    return float(edges_s[middle - reach]), float(edges_s[middle + reach + 1])


def frame_reaching(belief: Floats, part: float) -> int:
    """Number the first frame by which `belief` has made this part of its climb."""
    climb = _climb(belief)
    return int(np.argmax(climb >= part * climb.max()))


def _climb(belief: Floats) -> Floats:
    return belief - np.minimum.accumulate(belief)

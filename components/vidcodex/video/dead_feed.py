"""Detect a dead camera: a feed that is blank, or frozen on one picture.

Lossy encoding makes identical frames differ, at times by more than a quiet scene's do. But it
changes the whole picture faintly, and only now and then. An event changes one place, and a live
sensor's noise never rests. Amounts are in 8-bit levels, of the cells of a grid over the picture.
"""

from collections.abc import Callable
from functools import cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray

DeadFeed = Literal["blank", "frozen"]
Images = NDArray[np.uint8]
Cells = NDArray[np.float32]

FINE_GRID, COARSE_GRID = 56, 7  # Cells a side.
MAX_BLANK_CONTRAST = 12
MAX_COARSE_CHANGE = 9
MAX_PEAK_CHANGE, PEAK_TO_MEAN = 10, 15  # The peak may pass the first by this many times the mean.
MAX_LEAST_STEP, MAX_MEDIAN_STEP = 0.25, 2  # A step is the peak change from a frame to the next.


def detect_dead_feed(samples: Images, read_burst: Callable[[], Images]) -> DeadFeed | None:
    """Judge a clip by its distinct `samples`.

    `read_burst` gives frames that are close in time. It is called only if the samples look alike.
    """
    if all(np.ptp(_cells(image), axis=(1, 2)).max() <= MAX_BLANK_CONTRAST for image in samples):
        return "blank"
    if len(samples) < 2 or not _show_one_picture(samples):
        return None
    return "frozen" if _come_to_rest(read_burst()) else None


def _show_one_picture(images: Images) -> bool:
    first = _cells(images[0])
    return all(_is_coding_error(_cells(image) - first) for image in images[:0:-1])


def _is_coding_error(change: Cells) -> bool:
    size = np.abs(change)
    is_spread = size.max() <= MAX_PEAK_CHANGE + PEAK_TO_MEAN * size.mean()
    return bool(is_spread and np.abs(_pooled(change, COARSE_GRID)).max() <= MAX_COARSE_CHANGE)


def _come_to_rest(images: Images) -> bool:
    if len(images) < 2:  # A recorder that drops frames may leave too few to tell by.
        return False
    greys = [_cells(image).mean(axis=0) for image in images]
    steps = np.abs(np.diff(greys, axis=0)).max(axis=(1, 2))
    return bool(steps.min() <= MAX_LEAST_STEP and np.median(steps) <= MAX_MEDIAN_STEP)


def _cells(image: Images) -> Cells:
    return _pooled(np.ascontiguousarray(image.transpose(2, 0, 1), np.float32), FINE_GRID)


def _pooled(planes: Cells, grid: int) -> Cells:
    """Average-pool [RGB, side, side] to at most [RGB, grid, grid]."""
    pool = _pooling_matrix(side := planes.shape[-1], min(grid, side))
    return pool @ planes @ pool.T


@cache
def _pooling_matrix(side: int, grid: int) -> Cells:
    is_inside = np.arange(side) * grid // side == np.arange(grid)[:, None]
    return (is_inside / is_inside.sum(axis=1, keepdims=True)).astype(np.float32)

"""Near-duplicate detection: find the clips that show the same moments, from their fingerprints.

A nearest-neighbour search over frames proposes pairs. Each is aligned in time, and compared.
Two moments of one fixed camera differ by as much as they move, and two copies by much less.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from vidcodex.video.fingerprint import Fingerprint

Floats = NDArray[np.float32]

MAX_DISTANCE = 0.3
# A scene that repeats, like an empty corridor or a conveyor, is near many clips and a copy of none.
# So, as in Lowe's ratio test, a copy must be much nearer than the next one after this many.
MAX_COPIES, MAX_RATIO = 8, 0.4
SURE_DISTANCE, SURE_MOTION = 0.15, 5.0  # Nothing that moves this much repeats this well.
# In grey levels: what encoding does to motion, to the picture as a whole, and to its brightness.
MOTION_NOISE, PICTURE_NOISE, MAX_BRIGHTENING = 1.5, 8.0, 4.0
UNJUDGED_SHARE = 0.1  # Of the frames. At a cut, two copies' samples may fall on different sides.

AXES, MAX_FITTING_FRAMES = 16, 4096
QUERIES, NEIGHBOURS, CANDIDATES = 6, 24, 12  # For a clip, for a query, and for a clip.
MIN_CONTRAST = 2.0  # A frame with less is blank, and no sign of a copy.
MIN_STEP, MAX_FRAME_DISTANCE = 12.0, 200.0  # Euclidean, between frames.


def near_duplicates(clips: Sequence[Fingerprint], videos: Sequence[str]) -> list[tuple[int, int]]:
    """Give pairs of clips, by number. Clips that are cut from the same video are not compared."""
    pairs, numbers = set(), np.unique(videos, return_inverse=True)[1]
    for clip, others in enumerate(_candidates([clip.frames for clip in clips], numbers)):
        distances = [distance(clips[clip], clips[other]) for other in others]
        usual = min(sorted(distances)[MAX_COPIES:], default=np.inf)
        sure = SURE_DISTANCE if _motion(clips[clip].frames) >= SURE_MOTION else 0
        limit = np.clip(MAX_RATIO * usual, sure, MAX_DISTANCE)
        near = (other for other, found in zip(others, distances, strict=True) if found < limit)
        pairs |= {(min(clip, other), max(clip, other)) for other in near}
    return sorted(pairs)


def distance(one: Fingerprint, other: Fingerprint) -> float:
    """Give how much two clips differ, over how much they move: about 1 for different moments."""
    short, long = sorted((one.at(other.rate), other.at(one.rate)), key=len)
    shift = _alignment(short, long)
    frames = np.arange(max(-shift, 0), min(len(short), len(long) - shift))
    own, (before, its, after) = short[frames], _around(long, frames + shift)
    own = own - np.clip((own - its).mean(), -MAX_BRIGHTENING, MAX_BRIGHTENING)
    # The samples of a trimmed copy fall between those of its original.
    errors = np.stack([_off_path(own, its, neighbour) for neighbour in (before, after)])
    sizes = np.square(errors * errors).sum(axis=2)
    unjudged = math.ceil(UNJUDGED_SHARE * (len(frames) - 2))
    judged = np.argsort(sizes.min(axis=0))[: len(frames) - unjudged]
    error = errors[sizes.argmin(axis=0)[judged], judged]
    motion = _motion(own)
    return max(
        _size(error - error.mean(axis=0)) / (motion + MOTION_NOISE),
        _size(error) / (motion + PICTURE_NOISE),
    )


def _alignment(short: Floats, long: Floats) -> int:
    """Give the frame of `long` at which `short` begins. At least half of it must overlap."""
    squares = (short**2).sum(axis=1)[:, None] + (long**2).sum(axis=1) - 2 * short @ long.T
    diagonals = (np.arange(len(long)) + np.arange(len(short))[::-1, None]).ravel()
    overlaps = np.bincount(diagonals)
    sums = np.where(2 * overlaps >= len(short), np.bincount(diagonals, squares.ravel()), np.inf)
    # Not quite the mean. In a quiet scene all fit about as well, and the longest should win.
    return int((sums / overlaps**1.2).argmin()) - len(short) + 1


def _around(clip: Floats, frames: NDArray[np.intp]) -> Floats:
    return clip.take(frames + np.array([[-1], [0], [1]]), axis=0, mode="clip")


def _off_path(frames: Floats, start: Floats, end: Floats) -> Floats:
    """Give each frame, less the blend of `start` and `end` that is nearest to it."""
    step, offset = end - start, frames - start
    along = (offset * step).sum(axis=1) / (np.square(step).sum(axis=1) + 1e-6)
    return offset - along.clip(0, 1)[:, None] * step


def _motion(frames: NDArray[Any]) -> float:
    return _size(frames - frames.mean(axis=0, dtype=np.float32))


def _size(values: Floats) -> float:
    """Give the 4-norm, in which a small figure on a still background counts."""
    return float(np.square(values * values).mean() ** 0.25)


def _candidates(clips: list[NDArray[np.uint8]], videos: NDArray[np.intp]) -> Iterator[list[int]]:
    """For each clip, yield those that hold the frames nearest to a few of its own."""
    rng = np.random.default_rng(0)
    drawn = rng.choice(len(clips), MAX_FITTING_FRAMES)
    sample = np.stack([clips[n][rng.integers(len(clips[n]))] for n in drawn])
    axes = np.linalg.eigh(np.cov(sample.T)).eigenvectors[:, -AXES:].astype(np.float32)
    paths = [_key_frames(clip[clip.std(axis=1) >= MIN_CONTRAST] @ axes) for clip in clips]
    owners = np.repeat(np.arange(len(clips)), list(map(len, paths)))
    tree = KDTree(np.concatenate(paths))
    for video, path in zip(videos, paths, strict=True):
        queries = path[len(path) // (2 * QUERIES) :: len(path) // QUERIES + 1]
        gaps, found = tree.query(queries, NEIGHBOURS, 1, distance_upper_bound=MAX_FRAME_DISTANCE)
        nearest = owners[found.ravel()[gaps.argsort(axis=None)[: np.isfinite(gaps).sum()]]]
        yield list(dict.fromkeys(nearest[videos[nearest] != video].tolist()))[:CANDIDATES]


def _key_frames(path: Floats) -> Floats:
    """Keep a frame for each step of change, or a quiet clip's neighbours would all be its own."""
    travelled = np.linalg.norm(np.diff(path, axis=0, prepend=path[:1]), axis=1).cumsum()
    return path[np.unique(travelled // MIN_STEP, return_index=True)[1]]

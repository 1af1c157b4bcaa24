"""Split long recordings by blocks of time, where there are too few to split them whole."""

import numpy as np
import pandas as pd

from vidcodex.dataset.annotations import SPLITS, Annotations

MIN_RECORDINGS = 20  # With fewer, a split drawn by recording is often empty.
MIN_SEGMENTS_PER_RECORDING = 3
SEGMENTS_PER_BLOCK = 6
GAP_SHARE = 1 / 8  # Of a block.
# Stepping by this spreads any run of blocks evenly over the splits.
GOLDEN_RATIO = (5**0.5 - 1) / 2


def divisible(rows: pd.DataFrame) -> pd.Series:
    """Mark the rows that may be split by time. The user's own groups stay whole."""
    return rows["group"] == rows["video"]


def block_length(rows: pd.DataFrame) -> float | None:
    """Choose the seconds in a block, or None if the recordings can be split whole."""
    segments = rows[divisible(rows)].dropna(subset="clip_end_s")
    segments = segments.drop_duplicates(["video", "clip_start_s", "clip_end_s"])
    recordings = rows["group"].nunique()
    if recordings >= MIN_RECORDINGS or len(segments) < MIN_SEGMENTS_PER_RECORDING * max(
        recordings, 1
    ):
        return None
    usual = (segments["clip_end_s"] - segments["clip_start_s"].fillna(0)).median()
    # A power of two, so that more segments of the same kind leave it as it is.
    return float(2 ** np.ceil(np.log2(SEGMENTS_PER_BLOCK * usual)))


def lots_by_block(rows: pd.DataFrame, lots: pd.Series, block_s: float) -> pd.Series:
    blocks = (rows["clip_start_s"].fillna(0) // block_s).where(divisible(rows), 0)
    return (lots + blocks * GOLDEN_RATIO) % 1


def with_gaps(data: Annotations) -> Annotations:
    """Leave out each clip that lies too near one of a later split: train, then val, then test."""
    rows, block_s = data.rows, data.block_s
    if not block_s or not (rows.groupby("video")["split"].nunique() > 1).any():
        return data
    gap = GAP_SHARE * block_s
    spans = pd.DataFrame(
        {
            "start": rows["clip_start_s"].fillna(0),
            "end": rows["clip_end_s"].fillna(np.inf),
            "rank": rows["split"].map(SPLITS.index),
        }
    ).sort_values("start")
    near = pd.Series(False, rows.index)
    for _, recording in spans.groupby(rows["video"]):
        for rank, own in recording.groupby("rank"):
            later = recording[recording["rank"] > rank]
            reach = np.r_[-np.inf, later["end"].cummax()]
            begun = np.searchsorted(later["start"], own["end"] + gap)
            near[own.index] = reach[begun] > own["start"] - gap
    data = data.without(near, f"it is within {gap:g} s of a clip in another split", intended=True)
    return data.noting(
        f"Recordings are split by time: as marked, or else in blocks of {block_s:g} s, "
        f"with gaps of {gap:g} s that leave out {near.sum()} rows."
        f" So test clips share recordings with training clips, and the "
        f"figures may not hold for a new recording. From {MIN_RECORDINGS} recordings on, each "
        "stays in one split, unless data.block_s is set."
    )

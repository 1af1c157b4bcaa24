"""Blocks of time, by which recordings are split where they are too few to split whole."""

import numpy as np
import pandas as pd

from vidcodex.data.annotations import CLIP_KEY

MIN_RECORDINGS = 20  # With fewer, a split drawn by recording is often empty.
MIN_SEGMENTS_PER_RECORDING = 3
SEGMENTS_PER_BLOCK = 6
GAP_SHARE = 1 / 8  # Of a block.


def block_length(rows: pd.DataFrame) -> float | None:
    """Choose the seconds in a block, or None if the recordings can be split whole."""
    segments = rows[rows["group"] == rows["video"]].dropna(subset="clip_end_s")
    segments, recordings = segments.drop_duplicates(CLIP_KEY), max(rows["group"].nunique(), 1)
    if recordings >= MIN_RECORDINGS or len(segments) < MIN_SEGMENTS_PER_RECORDING * recordings:
        return None
    usual = (segments["clip_end_s"] - segments["clip_start_s"].fillna(0)).median()
    # A power of two, so that more segments of the same kind leave it as it is.
    return float(2 ** np.ceil(np.log2(SEGMENTS_PER_BLOCK * usual)))


def in_gaps(clips: pd.DataFrame, rank: pd.Series) -> pd.Series:
    """Mark the clips that lie too near one of a higher rank, in recordings with a `block_s`."""
    spans = clips[["recording", "block_s"]].assign(
        start=clips["clip_start_s"].fillna(0), end=clips["clip_end_s"].fillna(np.inf), rank=rank
    )
    near = pd.Series(False, clips.index)
    for _, recording in spans.dropna().sort_values("start").groupby("recording"):
        gap = GAP_SHARE * recording["block_s"].max()
        for own_rank, own in recording.groupby("rank"):
            higher = recording[recording["rank"] > own_rank]
            reach = np.r_[-np.inf, higher["end"].cummax()]
            begun = np.searchsorted(higher["start"], own["end"] + gap)
            near[own.index] = reach[begun] > own["start"] - gap
    return near

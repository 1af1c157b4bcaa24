"""Video fingerprints: a clip as a run of tiny grey frames, by which its copies are recognised."""

import numpy as np
from numpy.typing import NDArray

from vidcodex.params import Sampling
from vidcodex.video.frames import Clip, read_frames

SIDE = 16
FRAMES_A_SECOND = 10
MAX_SECONDS = 120  # From a clip's start. A long video would cost more to decode than to learn from.
LUMA = np.array([0.299, 0.587, 0.114], np.float32)

Fingerprint = NDArray[np.uint8]  # [frames, SIDE * SIDE]


def fingerprint(clip: Clip, video_s: float) -> Fingerprint:
    """Sample a clip at a fixed rate. `video_s` is the length of its whole video."""
    start = clip.start_s or 0.0
    seconds = min(min(clip.end_s or video_s, video_s) - start, MAX_SECONDS)
    count = max(int(seconds * FRAMES_A_SECOND + 1e-6), 1)
    sampling = Sampling.model_construct(frames=count, size=SIDE)  # Outside a model's limits.
    frames = read_frames(Clip(clip.video, start, start + count / FRAMES_A_SECOND), sampling)
    grey = (frames.images @ LUMA).round().astype(np.uint8)
    return grey[frames.samples].reshape(count, -1)

"""Video fingerprints: a clip as a run of tiny grey frames, by which its copies are recognised."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vidcodex.params import Sampling
from vidcodex.video.frames import Clip, read_frames

SIDE = 16
# Frames a second. In a short clip, what moves between slower samples is much of all that moves.
RATE, SHORT_CLIP_RATE, SHORT_S = 10, 30, 5
MAX_SECONDS = 120  # From a clip's start. A long video would cost more to decode than to learn from.
LUMA = np.array([0.299, 0.587, 0.114], np.float32)


class Fingerprint(NamedTuple):
    frames: NDArray[np.uint8]  # [frames, SIDE * SIDE]
    rate: int

    def at(self, rate: int) -> NDArray[np.float32]:
        """Give the frames that a clip which is sampled at this rate, or its own, would have."""
        step = max(min(self.rate // rate, len(self.frames)), 1)
        return self.frames[step // 2 :: step].astype(np.float32)

    def to_bytes(self) -> bytes:
        return bytes([self.rate]) + self.frames.tobytes()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Fingerprint:
        return cls(np.frombuffer(stored, np.uint8, offset=1).reshape(-1, SIDE**2), stored[0])


def fingerprint(clip: Clip, video_s: float) -> Fingerprint:
    """Sample a clip at a steady rate. `video_s` is the length of its whole video."""
    start = clip.start_s or 0.0
    seconds = min(min(clip.end_s or video_s, video_s) - start, MAX_SECONDS)
    rate = SHORT_CLIP_RATE if seconds < SHORT_S else RATE
    count = max(int(seconds * rate + 1e-6), 1)
    sampling = Sampling.model_construct(frames=count, size=SIDE)  # Outside a model's limits.
    frames = read_frames(Clip(clip.video, start, start + count / rate), sampling)
    grey = (frames.images @ LUMA).round().astype(np.uint8)
    return Fingerprint(grey[frames.samples].reshape(count, -1), rate)

"""From a decoded frame to the square of RGB that a backbone takes."""

from dataclasses import dataclass

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

Crop = tuple[float, float, float, float]


@dataclass(frozen=True)
class View:
    """The part of the upright frame that a model sees, and the side that it is squeezed to."""

    size: int
    crop: Crop

    @property
    def whole(self) -> tuple[int, int]:
        """Give the width and height at which the cropped part comes out at `size`."""
        left, top, right, bottom = self.crop
        return round(self.size / (right - left)), round(self.size / (bottom - top))


class Scaler:
    """Turns one clip's frames as a player would, crops them, and squeezes them into a square."""

    def __init__(self, view: View, first: av.VideoFrame) -> None:
        self._view, self._reformatter = view, VideoReformatter()
        matrix = first.side_data.get("DISPLAYMATRIX")
        # A player shows the point (x, y) at (ax + cy, bx + dy).
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5] if matrix else (1, 0, 0, 0, 1)
        self._swaps = abs(b) > abs(a)
        self._across, self._down = (-1 if v < 0 else 1 for v in ((c, b) if self._swaps else (a, d)))
        left, top, right, bottom = view.crop
        stored = first.width / first.height
        self.aspect = (1 / stored if self._swaps else stored) * (right - left) / (bottom - top)

    def image(self, frame: av.VideoFrame) -> NDArray[np.uint8]:
        size, (width, height), (left, top, *_) = self._view.size, self._view.whole, self._view.crop
        stored = (height, width) if self._swaps else (width, height)
        # In one call, FFmpeg scales the planes first, and converts the colour of what is left.
        image = self._reformatter.reformat(
            frame, *stored, format="rgb24", interpolation="AREA", threads=1
        ).to_ndarray()
        image = (image.swapaxes(0, 1) if self._swaps else image)[:: self._down, :: self._across]
        x, y = min(round(left * width), width - size), min(round(top * height), height - size)
        return np.ascontiguousarray(image[y : y + size, x : x + size], dtype=np.uint8)

"""Run a decoder through a plan, and turn the wanted frames into the squares that a model takes."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream
from numpy.typing import NDArray

from vidcodex.video.container import Packet
from vidcodex.video.hdr import is_hdr, tone_map
from vidcodex.video.isolation import still_working
from vidcodex.video.packets import EPSILON_S, Coded, PacketReader
from vidcodex.video.plan import Step

Crop = tuple[float, float, float, float]
TICKS_A_SECOND = 1_000_000
MAX_MISS_FRAMES = 2.5  # A packet may hold one field of a frame, or a frame that is never shown.
# Where this many pixels are averaged into one, the edges of blocks are lost anyway.
MIN_SHRINK_TO_SKIP_DEBLOCKING = 4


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
    """Shows one clip's frames as a player would, crops them, and squeezes them into a square."""

    def __init__(self, view: View, stream: VideoStream, first: av.VideoFrame) -> None:
        self._view, self._reformatter = view, VideoReformatter()
        matrix = first.side_data.get("DISPLAYMATRIX")
        # A player shows the point (x, y) at (ax + cy, bx + dy).
        cells = np.frombuffer(bytes(matrix), np.int32).tolist() if matrix else [1, 0, 0, 0, 1]
        a, b, _, c, d = cells[:5]
        self._swaps = abs(b) > abs(a)
        self._across, self._down = (-1 if v < 0 else 1 for v in ((c, b) if self._swaps else (a, d)))
        left, top, right, bottom = view.crop
        # The container's word on the pixels' shape overrules that of the coded frames.
        pixel_aspect = stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio or 1
        stored = float(pixel_aspect * first.width / first.height)
        self.aspect = (1 / stored if self._swaps else stored) * (right - left) / (bottom - top)

    def image(self, frame: av.VideoFrame) -> NDArray[np.uint8]:
        size, (width, height), (left, top, *_) = self._view.size, self._view.whole, self._view.crop
        stored = (height, width) if self._swaps else (width, height)
        # In one call, FFmpeg scales the planes first, and converts the colour of what is left.
        image = self._reformatter.reformat(
            frame, *stored, "rgb48le" if is_hdr(frame) else "rgb24", interpolation="AREA", threads=1
        ).to_ndarray()
        image = (image.swapaxes(0, 1) if self._swaps else image)[:: self._down, :: self._across]
        x, y = min(round(left * width), width - size), min(round(top * height), height - size)
        image = image[y : y + size, x : x + size]
        return np.ascontiguousarray(tone_map(image, frame) if is_hdr(frame) else image, np.uint8)


class Decoding:
    """With `thrifty`, a frame that is not wanted is skipped, unless others are built on it.

    With `loose` too, the neighbour of a wanted frame will do.
    """

    def __init__(self, reader: PacketReader, view: View, *, thrifty: bool, loose: bool) -> None:
        self._reader, self._view, self._loose = reader, view, loose
        # With no stamps of their own, frames that are reordered are known only by counting them.
        self._counts = reader.timeline.clock != "pts" and reader.stream.codec_context.has_b_frames
        self._thrifty = thrifty and not self._counts
        self._fed_s: deque[float] = deque()
        self._due_s: deque[float] = deque()
        self._ready: deque[tuple[float, av.VideoFrame]] = deque()
        self._passed: tuple[float, av.VideoFrame] | None = None
        self._taken: av.VideoFrame | None = None
        self._has_begun = False  # Whether this run has given a frame.
        self.started_late = False  # Whether a run gave no frame until after one was wanted.
        self.scaler: Scaler | None = None
        self.images: list[NDArray[np.uint8]] = []
        self.samples: list[int] = []
        self.faults_s: list[float] = []  # Where a packet failed, or a sample is not as planned.

    def follow(self, steps: Iterable[Step]) -> None:
        for step in steps:
            if step.wanted and step.wanted.time_s is not None:
                self._due_s.append(step.wanted.time_s)
                self._match()
            for coded in step.packets:
                if not step.ends_run or (self._counts and self._due_s):
                    self._feed(coded, is_wanted=coded is step.wanted)
            if step.ends_run:
                self._end_run()

    def _feed(self, coded: Coded, *, is_wanted: bool) -> None:
        still_working()
        codec = self._reader.stream.codec_context
        if not codec.is_open:
            width, height = self._view.whole
            if codec.width * codec.height >= MIN_SHRINK_TO_SKIP_DEBLOCKING * width * height:
                codec.options = {**codec.options, "skip_loop_filter": "all"}
            # The AV1 decoder reads this only as it opens, and then skips wanted frames too.
            codec.skip_frame = "NONREF" if self._thrifty and self._loose else "DEFAULT"
            codec.open()
        codec.skip_frame = "NONREF" if self._thrifty and not is_wanted else "DEFAULT"
        if not self._due_s:
            self._ready.clear()
        coded.packet.pts = None if coded.time_s is None else round(coded.time_s * TICKS_A_SECOND)
        if self._counts and coded.time_s is not None:
            self._fed_s.append(coded.time_s)
        self._decode(coded.packet, coded.time_s)
        coded.packet = None

    def _decode(self, packet: Packet | None, time_s: float | None) -> None:
        try:
            frames = self._reader.stream.codec_context.decode(packet)
        except av.FFmpegError:
            self.faults_s += [] if time_s is None else [time_s]
            return
        for frame in frames:
            if self._fed_s:
                self._ready.append((self._fed_s.popleft(), frame))
            elif frame.pts is not None:
                self._ready.append((frame.pts / TICKS_A_SECOND, frame))
        self._match()

    def _match(self) -> None:
        while self._due_s and self._ready:
            if self._ready[0][0] < self._due_s[0] - EPSILON_S:
                self._passed, self._has_begun = self._ready.popleft(), True
            else:
                self._take(*self._ready[0])

    def _end_run(self) -> None:
        if (codec := self._reader.stream.codec_context).is_open:
            self._decode(None, None)
            codec.flush_buffers()
        self._passed = self._ready[-1] if self._ready else self._passed
        while self._due_s and self._passed:  # The last sound frame stands in for those missing.
            self._take(*self._passed)
        self._ready.clear()
        self._fed_s.clear()
        self._has_begun = False

    def _take(self, time_s: float, frame: av.VideoFrame) -> None:
        due_s, frame_s = self._due_s.popleft(), self._reader.timeline.frame_s
        if frame.is_corrupt or abs(time_s - due_s) > MAX_MISS_FRAMES * frame_s:
            self.faults_s.append(due_s)
        self.started_late |= not self._has_begun and abs(time_s - due_s) > EPSILON_S
        self._has_begun = True
        if frame is not self._taken:
            self.scaler = self.scaler or Scaler(self._view, self._reader.stream, frame)
            self.images.append(self.scaler.image(frame))
            self._taken = frame
        self.samples.append(len(self.images) - 1)

"""Decode a clip, and sample its frames evenly in time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream
from numpy.typing import NDArray

from vidcodex.errors import VideoError
from vidcodex.params import Sampling
from vidcodex.video.container import open_video
from vidcodex.video.timeline import Timeline, timeline_of

EPSILON_S = 1e-6
OVERRUN_S = 1.0  # People round up, so a clip may end this long after its video.


@dataclass(frozen=True)
class Clip:
    """A video, or the part between two times that count from its first frame."""

    video: Path | bytes
    start_s: float | None = None
    end_s: float | None = None


@dataclass(frozen=True)
class Frames:
    """The samples of a clip. A clip with few frames repeats them, but each is held once."""

    images: NDArray[np.uint8]  # [distinct frames, size, size, RGB]
    samples: NDArray[np.intp]  # [sampling.frames], into `images`
    edges_s: NDArray[np.float64]  # Sample i stands for the time from edge i to edge i + 1.
    damage: str | None  # Why only part of the clip could be read.
    aspect: float = 1.0  # Width over height, before the frames were squeezed.


def read_frames(clip: Clip, sampling: Sampling) -> Frames:
    """Cut the clip into equal spans, and take the frame on show in the middle of each."""
    timeline = timeline_of(clip.video)
    start = clip.start_s or 0.0
    end = min(clip.end_s or timeline.duration_s, timeline.duration_s)
    if start >= end:
        raise VideoError(f"the clip starts at {start:g} s, but the video ends at {end:g} s")
    edges = np.linspace(start, end, sampling.frames + 1)
    middles = (edges[:-1] + edges[1:]) / 2

    images: list[NDArray[np.uint8]] = []
    samples: list[int] = []
    reaches_tail = clip.end_s is None or clip.end_s > timeline.duration_s
    damage = timeline.damage if reaches_tail else None
    if (clip.end_s or 0) > timeline.duration_s + OVERRUN_S:
        damage = damage or f"the video ends at {end:g} s, before the clip does"

    def sample_until(time: float, frame: av.VideoFrame) -> None:
        due = int(np.searchsorted(middles, time - EPSILON_S)) - len(samples)
        if due > 0:
            samples.extend([len(images)] * due)
            images.append(_to_image(frame, sampling))

    with open_video(clip.video) as (container, stream):
        showing = None
        for time, frame in _decode(container, stream, timeline, start):
            if frame is None:
                damage = damage or f"the video is damaged near {time:.1f} s"
                continue
            sample_until(time, showing or frame)
            showing = frame
            if len(samples) == sampling.frames:
                break
        if showing is None:
            raise VideoError("none of the video's frames can be decoded")
        sample_until(np.inf, showing)
    return Frames(np.stack(images), np.array(samples), edges, damage, _aspect(showing, sampling))


def _decode(
    container: InputContainer, stream: VideoStream, timeline: Timeline, start_s: float
) -> Iterator[tuple[float, av.VideoFrame | None]]:
    """Yield frames with their times, from `start_s` or before. A damaged packet gives None."""
    # Other formats may have no index, and then a seek can land after its target.
    indexed, skipped = container.format.name.startswith(("mov", "matroska")), 0
    if start_s and indexed and not timeline.counted_s and stream.time_base:
        container.seek(int((timeline.origin_s + start_s) / stream.time_base), stream=stream)
    elif start_s:
        skipped = max((number for at, number in timeline.keyframes if at <= start_s), default=0)
    packets = container.demux(stream)
    for _ in islice((p for p in packets if p.size and not p.is_discard), skipped):
        pass
    time, counted = 0.0, islice(timeline.counted_s or [], skipped, None)
    for packet in packets:
        try:
            frames = stream.decode(packet)
        except av.InvalidDataError:
            yield time, None
            continue
        for frame in frames:
            if timeline.counted_s:
                time = next(counted, time)
            elif frame.pts is not None:
                time = frame.time - timeline.origin_s
            yield time, frame


def _aspect(frame: av.VideoFrame, sampling: Sampling) -> float:
    left, top, right, bottom = sampling.crop or (0, 0, 1, 1)
    stored = frame.width / frame.height
    return (
        (1 / stored if round(frame.rotation / 90) % 2 else stored) * (right - left) / (bottom - top)
    )


def _to_image(frame: av.VideoFrame, sampling: Sampling) -> NDArray[np.uint8]:
    """Turn the frame upright, crop it, and squeeze it into a square."""
    size, turns = sampling.size, round(frame.rotation / 90)
    left, top, right, bottom = sampling.crop or (0, 0, 1, 1)
    # Scale the whole frame so that the cropped part comes out at `size`.
    width, height = round(size / (right - left)), round(size / (bottom - top))
    stored = (height, width) if turns % 2 else (width, height)
    scaled = frame.reformat(*stored, format="rgb24", interpolation="AREA", threads=1)
    image = np.rot90(scaled.to_ndarray(), turns)
    x, y = min(round(left * width), width - size), min(round(top * height), height - size)
    return np.ascontiguousarray(image[y : y + size, x : x + size], dtype=np.uint8)

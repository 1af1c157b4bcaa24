"""Decode a clip, and sample its frames evenly in time."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream
from numpy.typing import NDArray

from vidcodex.errors import VideoError
from vidcodex.params import Sampling

# Formats that hold their own frames. A playlist would make FFmpeg open other files and URLs.
CONTAINERS = "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,dv,gif,apng,ivf,yuv4mpegpipe,h264,hevc"
MISSING_TAIL_S = 0.5  # Headers overstate a sound file's duration by less than this.
EPSILON_S = 1e-6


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


@dataclass(frozen=True)
class _Timeline:
    origin_s: float  # The timestamp of the first frame.
    duration_s: float
    counted_s: list[float] | None  # The time of each frame, where its own cannot be trusted.
    damage: str | None


def read_frames(clip: Clip, sampling: Sampling) -> Frames:
    """Cut the clip into equal spans, and take the frame on show in the middle of each."""
    with _open(clip.video) as (container, stream):
        timeline = _measure(container, stream)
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

    def sample_until(time: float, frame: av.VideoFrame) -> None:
        due = int(np.searchsorted(middles, time - EPSILON_S)) - len(samples)
        if due > 0:
            samples.extend([len(images)] * due)
            images.append(_to_image(frame, sampling))

    with _open(clip.video) as (container, stream):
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


def probe(video: Path) -> None:
    """Raise `VideoError` unless the file opens as a video. No frame is decoded."""
    with _open(video):
        pass


@contextmanager
def _open(video: Path | bytes) -> Iterator[tuple[InputContainer, VideoStream]]:
    try:
        # FFmpeg gets an open file, since it would take a name like "rtp:1.mp4" for an address.
        with io.BytesIO(video) if isinstance(video, bytes) else video.open("rb") as file:
            if not file.read(1):
                raise VideoError("the file is empty")
            file.seek(0)
            options = {"format_whitelist": CONTAINERS, "protocol_whitelist": "none"}
            with av.open(file, "r", container_options=options, metadata_errors="replace") as opened:
                if not opened.streams.video:
                    raise VideoError("the file has no video stream")
                stream = opened.streams.video[0]
                if stream.codec_context is None:
                    raise VideoError("FFmpeg has no decoder for the video's codec")
                stream.thread_count = 1  # Clips run side by side instead.
                yield opened, stream
    except av.FFmpegError as error:
        raise VideoError(f"the file is not a video, or is cut off ({error.strerror})") from error
    except OSError as error:
        raise VideoError(f"the file cannot be opened ({error.strerror})") from error


def _measure(container: InputContainer, stream: VideoStream) -> _Timeline:
    """Time the video by its packets, since headers are often missing or wrong."""
    tick, frame_s = float(stream.time_base or 0), float(1 / (stream.guessed_rate or 25))
    # AVI stores only decoding times, and the others that FFmpeg makes up are out of order.
    is_avi = container.format.name == "avi"
    stamps, last_s = [], 0.0
    for packet in container.demux():
        if packet.size and not packet.is_discard:
            stamp = packet.dts if is_avi else packet.pts
            end = ((stamp or 0) + (packet.duration or 0)) * float(packet.time_base or 0)
            last_s = max(last_s, end)
            stamps += [stamp] * (packet.stream.index == stream.index)
    if not stamps:
        raise VideoError("the video has no frames")
    stamped = np.sort([stamp * tick for stamp in stamps if stamp is not None])
    unstamped = len(stamped) < len(stamps)  # A raw stream.
    times = np.arange(len(stamps)) * frame_s if unstamped else stamped
    duration = times[-1] - times[0] + (np.median(np.diff(times)) if len(times) > 1 else frame_s)
    promised = _promised_end(container, stream)
    cut_off = promised - last_s > MISSING_TAIL_S
    damage = f"the video is cut off after {last_s:.1f} s of {promised:.1f} s" if cut_off else None
    counted = list(times - times[0]) if is_avi or unstamped else None
    return _Timeline(times[0], duration, counted, damage)


def _promised_end(container: InputContainer, stream: VideoStream) -> float:
    """Give the time at which the header says that the file ends, in formats whose header knows."""
    name, duration = container.format.name, (container.duration or 0) / av.time_base
    if name == "avi":
        return float(stream.frames * (stream.time_base or 0))
    if name.startswith("mov"):
        return duration + (container.start_time or 0) / av.time_base
    return duration if name.startswith("matroska") else 0.0


def _decode(
    container: InputContainer, stream: VideoStream, timeline: _Timeline, start_s: float
) -> Iterator[tuple[float, av.VideoFrame | None]]:
    """Yield frames with their times, from `start_s` or before. A damaged packet gives None."""
    # Other formats may have no index, and then a seek can land after its target.
    indexed = container.format.name.startswith(("mov", "matroska"))
    if start_s and indexed and not timeline.counted_s and stream.time_base:
        container.seek(int((timeline.origin_s + start_s) / stream.time_base), stream=stream)
    time, counted = 0.0, iter(timeline.counted_s or [])
    for packet in container.demux(stream):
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

"""Decode a clip, and sample its frames evenly in time."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from vidcodex.errors import VideoError
from vidcodex.video.dead_feed import DeadFeed, detect_dead_feed
from vidcodex.video.decoding import Decoding, View
from vidcodex.video.isolation import isolated
from vidcodex.video.packets import PacketReader
from vidcodex.video.plan import Moment, Planner, moments_of
from vidcodex.video.sources import Video
from vidcodex.video.timeline import timeline_of

if TYPE_CHECKING:  # A decoder's process starts sooner without pydantic.
    from vidcodex.params import Sampling

OVERRUN_S = 1.0  # People round up, so a clip may end this long after its video.
WARM_UP_S = 12.0  # Streams that refresh bit by bit take up to this long to give a whole frame.
BURST_S, BURST_FRAMES, BURST_SIZE = 2.0, 16, 224  # A closer look at a clip that seems frozen.


@dataclass(frozen=True)
class Clip:
    """A video, or the part between two times that count from its first frame."""

    video: Video
    start_s: float | None = None
    end_s: float | None = None


@dataclass(frozen=True)
class Frames:
    """The samples of a clip. A clip with few frames repeats them, but each is held once."""

    images: NDArray[np.uint8]  # [distinct frames, size, size, RGB]
    samples: NDArray[np.intp]  # [sampling.frames], into `images`
    edges_s: NDArray[np.float64]  # Sample i stands for the time from edge i to edge i + 1.
    damage: str | None  # Why only part of the clip could be read.
    aspect: float = 1.0  # Width over height, as a player shows them.
    dead_feed: DeadFeed | None = None

    @property
    def moments_s(self) -> NDArray[np.float64]:
        return (self.edges_s[:-1] + self.edges_s[1:]) / 2

    @property
    def duration_s(self) -> float:
        return float(self.edges_s[-1] - self.edges_s[0])


def read_frames(clip: Clip, sampling: Sampling) -> Frames:
    """Cut the clip into equal spans, and take a frame from the middle of each."""
    view = View(sampling.size, sampling.crop or (0, 0, 1, 1))
    return isolated(_read, clip.video, clip.start_s, clip.end_s, sampling.frames, view)


def _read(
    video: Video, start_s: float | None, end_s: float | None, count: int, view: View
) -> Frames:
    frames = _sample(video, start_s, end_s, count, view)

    def read_burst() -> NDArray[np.uint8]:
        start, end = frames.edges_s[[0, -1]]
        length_s = max(BURST_S, BURST_FRAMES * timeline_of(video).frame_s)
        margin_s = max(end - start - length_s, 0) / 2
        close_up = replace(view, size=BURST_SIZE)
        return _sample(video, start + margin_s, end - margin_s, BURST_FRAMES, close_up).images

    return replace(frames, dead_feed=detect_dead_feed(frames.images, read_burst))


def _sample(
    video: Video, start_s: float | None, end_s: float | None, count: int, view: View
) -> Frames:
    with PacketReader(video) as reader:
        timeline = reader.timeline
        start, end = start_s or 0.0, min(end_s or timeline.duration_s, timeline.duration_s)
        if start >= end:
            raise VideoError(f"the clip starts at {start:g} s, but the video ends at {end:g} s")
        edges = np.linspace(start, end, count + 1)
        moments = moments_of(edges, timeline.keyframes_s, frame_s=timeline.frame_s)
        done = _decode(reader, moments, view, careful=False)
    # The shortcuts may be to blame for any of these.
    if done.faults_s or done.started_late or len(done.samples) < count:
        with PacketReader(video) as reader:
            done = _decode(reader, moments, view, careful=True)
    if done.scaler is None:
        raise VideoError("none of the video's frames can be decoded")

    damage = timeline.damage if end_s is None or end_s > timeline.duration_s else None
    if (end_s or 0) > timeline.duration_s + OVERRUN_S:
        damage = damage or f"the video ends at {end:g} s, before the clip does"
    faults = [time for time in done.faults_s if start - timeline.frame_s <= time < end]
    if faults := faults + [moment.time_s for moment in moments[len(done.samples) :]]:
        damage = damage or f"the video is damaged near {min(faults):.1f} s"
    samples = np.pad(done.samples, (0, count - len(done.samples)), mode="edge")
    return Frames(np.stack(done.images), samples, edges, damage, done.scaler.aspect)


def _decode(reader: PacketReader, moments: list[Moment], view: View, *, careful: bool) -> Decoding:
    timeline = reader.timeline
    planner = Planner(
        reader.jump,
        # Counted packets are all read anyway.
        timeline.keyframes_s[: 0 if timeline.clock == "count" else None],
        reordering=reader.reordering,
        warm_up_s=WARM_UP_S * careful,
    )
    decoding = Decoding(reader, view, thrifty=not careful, loose=moments[0].is_loose)
    decoding.follow(planner.steps(moments))
    return decoding

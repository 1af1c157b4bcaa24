"""When a video's frames are shown, from its packets, since headers are often missing or wrong."""

from array import array
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import av
import numpy as np
from av.video.stream import VideoStream
from numpy.typing import NDArray

from vidcodex.errors import VideoError
from vidcodex.video.container import Packet, demux, open_video, seek
from vidcodex.video.ending import promised_end, stops_inside_a_frame
from vidcodex.video.sources import Video, version_of

MAX_HOURS, MAX_FRAMES = 24, 10_000_000
MISSING_TAIL_S = 0.5  # Headers overstate a sound file's duration by less than this.
INDEXED = ("mov", "matroska", "avi")
HEAD_FRAMES, HEAD_BYTES = 600, 16 << 20  # Beyond these, an index stands for the file's middle.
SPLICEABLE, MAX_LEAP_S = ("mpegts", "mpeg"), 10  # Files that are joined end to end keep playing.
TIMELINES_KEPT = 8

# What says when a packet is shown: its own stamp, its place in decoding order, or its number.
Clock = Literal["pts", "dts", "count"]


@dataclass(frozen=True)
class Timeline:
    clock: Clock
    origin_s: float  # That clock at the first frame. The other times count from it.
    duration_s: float
    frame_s: float
    keyframes_s: NDArray[np.float64]  # Those from an index may be off by a few frames.
    damage: str | None


_recent: deque[tuple[object, Timeline]] = deque(maxlen=TIMELINES_KEPT)


def timeline_of(video: Video, stream: VideoStream | None = None) -> Timeline:
    """Measure a video, through `stream` if it has just been opened.

    The last few timelines are kept, so that the segments of one video share theirs.
    """
    version = None if isinstance(video, bytes) else version_of(video)
    key = video.absolute() if isinstance(video, Path) else video, version
    if known := next((timeline for other, timeline in _recent if other == key), None):
        return known
    if stream is None:
        with open_video(video) as opened:
            return timeline_of(video, opened)
    timeline = _measure(video, stream, trust_index=stream.container.format.name.startswith(INDEXED))
    if version:
        _recent.append((key, timeline))
    return timeline


def stamp_of(packet: Packet, clock: Clock, tick_s: float) -> float | None:
    stamp = packet.dts if clock == "dts" else packet.pts
    return None if stamp is None else stamp * tick_s


def _measure(video: Video, stream: VideoStream, *, trust_index: bool) -> Timeline:
    scan = _Scan(stream)
    is_whole = scan.read(head_only=trust_index)
    if is_whole or scan.leap_to_the_end():
        timeline = scan.timeline(stops_early=stops_inside_a_frame(video, stream))
        if is_whole or not timeline.damage:
            return timeline
    with open_video(video) as afresh:
        return _measure(video, afresh, trust_index=False)


class _Scan:
    """What the packets read so far say. It holds little for a long video."""

    def __init__(self, stream: VideoStream) -> None:
        self._stream, name = stream, stream.container.format.name
        # AVI stores only decoding times, and the others that FFmpeg makes up are out of order.
        self._clock: Clock = "dts" if name == "avi" else "pts"
        self._may_leap = name in SPLICEABLE
        self._nominal_s = float(1 / (stream.guessed_rate or 25))
        self._key_stamps, self._key_numbers = array("d"), array("q")
        self._latest: deque[float] = deque(maxlen=HEAD_FRAMES)
        self._first, self._end_s = np.inf, 0.0
        self._stamped, self._spliced, self._broken = 0, False, False
        self.frames = 0

    def read(self, *, head_only: bool = False) -> bool:
        """Read on, and say whether that reached the end."""
        size, index = 0, self._stream.index
        ticks_s = [float(stream.time_base or 0) for stream in self._stream.container.streams]
        try:
            for packet in demux(self._stream, all_streams=True):
                self._broken = packet.is_corrupt  # In the last packet, this marks a short read.
                tick_s = ticks_s[packet.stream_index]
                stamp = stamp_of(packet, self._clock, tick_s)
                if not packet.is_discard:
                    self._end_s = max(self._end_s, (stamp or 0) + (packet.duration or 0) * tick_s)
                if packet.stream_index == index:
                    self._note(packet, stamp)
                    size += packet.size
                    if head_only and (self.frames > HEAD_FRAMES or size > HEAD_BYTES):
                        return False
        except av.FFmpegError:
            self._broken = True
        return True

    def leap_to_the_end(self) -> bool:
        """Read from the last keyframe, and take the others from the index, if that is sound."""
        stream, before = self._stream, self.frames
        if not (self._key_stamps and self._latest and seek(stream, promised_end(stream) or 1e7)):
            return False
        self.read()
        tick = float(stream.time_base or 0)
        keys = np.fromiter(
            (e.timestamp * tick for e in stream.index_entries if e.is_keyframe), float
        )
        if self.frames == before or not len(keys):
            return False
        self._key_stamps = array("d", keys - keys[0] + self._key_stamps[0])
        return True

    def timeline(self, *, stops_early: bool) -> Timeline:
        if not self.frames:
            raise VideoError("the video has no frames")
        if self._spliced or self._stamped < self.frames / 3 or not self._latest:
            step, keys = self._nominal_s, np.array(self._key_numbers) * self._nominal_s
            clock: Clock = "count"
            origin, duration = 0.0, self.frames * step
        else:
            times, clock, origin = np.unique(self._latest), self._clock, self._first
            step = float(np.median(np.diff(times))) if len(times) > 1 else self._nominal_s
            keys, duration = np.sort(self._key_stamps) - origin, float(times[-1]) - origin + step
        _require_within_limits(duration, self.frames)
        damage, promised = None, promised_end(self._stream)
        if promised - self._end_s > MISSING_TAIL_S:
            damage = f"the video is cut off after {self._end_s:.1f} s of {promised:.1f} s"
        elif self._broken or stops_early:
            damage = f"the video is cut off after {duration:.1f} s"
        return Timeline(clock, origin, duration, step, keys, damage)

    def _note(self, packet: Packet, stamp: float | None) -> None:
        if packet.is_keyframe:
            if not self._key_numbers:  # What comes before the first keyframe cannot be decoded.
                self._first = np.inf
                self._latest.clear()
            self._key_numbers.append(self.frames)
            self._key_stamps.extend([] if stamp is None else [stamp])
        self.frames += 1
        if stamp is not None:
            self._stamped += 1
            if self._may_leap and self._latest:
                self._spliced |= not -1 < stamp - self._latest[-1] < MAX_LEAP_S
            if not packet.is_discard and not (self._key_stamps and stamp < self._key_stamps[0]):
                self._first = min(self._first, stamp)
                self._latest.append(stamp)
                _require_within_limits(0 if self._spliced else stamp - self._first, self.frames)


def _require_within_limits(seconds: float, frames: int) -> None:
    if seconds > MAX_HOURS * 3600 or frames > MAX_FRAMES:
        raise VideoError(
            f"the video is over the limit of {MAX_HOURS} hours or {MAX_FRAMES:,} frames"
        )

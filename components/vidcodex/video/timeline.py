"""When a video's frames are shown, from its packets, since headers are often missing or wrong."""

import hashlib
import io
from array import array
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import av
import numpy as np
from av.video.stream import VideoStream
from numpy.typing import NDArray

from vidcodex.errors import VideoError
from vidcodex.video.container import Packet, demux, open_video, seek
from vidcodex.video.isolation import isolated, still_working
from vidcodex.video.sources import Video, open_file, version_of

MAX_HOURS, MAX_FRAMES = 24, 10_000_000
MISSING_TAIL_S = 0.5  # Headers overstate a sound file's duration by less than this.
INDEXED = ("mov", "matroska", "avi")
HEAD_FRAMES, HEAD_BYTES = 600, 16 << 20  # Beyond these, an index stands for the file's middle.
SPLICEABLE, MAX_LEAP_S = ("mpegts", "mpeg"), 10  # Files that are joined end to end keep playing.
TIMELINES_KEPT = 8

# What says when a packet is shown: its own stamp, its place in decoding order, or its number.
Clock = Literal["pts", "dts", "count"]
# MPEG-TS has packets of one length, which open with a sync byte. Some files pad each.
SYNC, TS_BYTES, TS_STRIDES = b"G", 188, {188: 0, 192: 0, 204: 16}  # The padding after the last.
TS_PACKETS_SEEN = 8
STUFFED = 0x20  # In a packet's fourth byte. The one that ends a frame is nearly always filled out.
GIF_END, GIF_SLACK = b"\0;", 64  # Some writers add a few bytes after it.
TAIL_S, MAX_TAIL_FRAMES = 12, 600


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
        except av.FFmpegError:  # Multipart JPEG's closing boundary reads as a broken part.
            self._broken = self._stream.container.format.name != "mpjpeg"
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
        if self.frames == 1 and self._stream.container.format.name == "jpeg_pipe":
            raise VideoError("the file is not a video, but a picture")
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


def promised_end(stream: VideoStream) -> float:
    """Give the time at which the header says that the file ends, or 0 in formats that do not."""
    container = stream.container
    assert isinstance(container, av.container.InputContainer)
    name, duration = container.format.name, (container.duration or 0) / av.time_base
    if name == "avi":
        return float(stream.frames * (stream.time_base or 0))
    if name.startswith("mov"):
        return duration + (container.start_time or 0) / av.time_base
    # FFmpeg guesses the others' from the last packet, or from a bit rate.
    return duration if name.startswith("matroska") or name in ("flv", "mxf") else 0.0


def stops_inside_a_frame(video: Video, stream: VideoStream) -> bool:
    """Look at the end of a file whose format does not state its length."""
    name = stream.container.format.name
    if name not in ("mpegts", "gif"):
        return name == "mpeg" and _last_frame_is_broken(video)
    with open_file(video) as file:
        file.seek(max(file.seek(0, io.SEEK_END) - TS_PACKETS_SEEN * max(TS_STRIDES), 0))
        tail = file.read()
    if name == "gif":
        return GIF_END not in tail[-GIF_SLACK:]
    for stride, padding in TS_STRIDES.items():
        last = len(tail) - padding - TS_BYTES
        if set(tail[last::-stride]) == set(SYNC):
            return not tail[last + 3] & STUFFED and _last_frame_is_broken(video)
    return True


def _last_frame_is_broken(video: Video) -> bool:
    with open_video(video) as stream:
        end = ((stream.start_time or 0) + (stream.duration or 0)) * float(stream.time_base or 0)
        if end - float((stream.start_time or 0) * (stream.time_base or 0)) > TAIL_S:
            seek(stream, end - TAIL_S)
        packets: deque[Packet] = deque(maxlen=MAX_TAIL_FRAMES)
        for packet in demux(stream):
            if packet.is_keyframe:
                packets.clear()
            packets.append(packet)
        if not (packets and packets[0].is_keyframe):
            return False
        last, broken = packets[-1].pts, False
        try:
            for fed in [*packets, None]:
                still_working()
                frames = stream.codec_context.decode(fed)
                broken |= any(frame.is_corrupt and frame.pts == last for frame in frames)
        except av.FFmpegError:
            return True
        return broken


@dataclass(frozen=True)
class Survey:
    duration_s: float
    damage: str | None
    footage: str  # A hash of the coded frames, which new tags or another container leave alone.


def survey(video: Path) -> Survey:
    """Raise `VideoError` unless the file is a video."""
    return isolated(_survey, video)


def _survey(video: Path) -> Survey:
    timeline, digest = timeline_of(video), hashlib.sha256()
    with open_video(video) as stream, suppress(av.FFmpegError):  # The timeline tells of that.
        for packet in demux(stream):
            if not packet.is_discard:
                digest.update(memoryview(packet))
    return Survey(timeline.duration_s, timeline.damage, digest.hexdigest())

"""When a video's frames are shown, from its packets, since headers are often missing or wrong."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from vidcodex.errors import VideoError
from vidcodex.video.container import open_video

MISSING_TAIL_S = 0.5  # Headers overstate a sound file's duration by less than this.


@dataclass(frozen=True)
class Timeline:
    origin_s: float  # The timestamp of the first frame.
    duration_s: float
    counted_s: list[float] | None  # The time of each frame, where its own cannot be trusted.
    keyframes: list[tuple[float, int]]  # Each one's time, and the number of its packet.
    damage: str | None


def timeline_of(video: Path | bytes) -> Timeline:
    """The last few files' timelines are kept, so that a segment need not read its whole video."""
    if isinstance(video, bytes) or not video.exists():
        return _measure(video)
    status = video.stat()
    return _remembered(video, status.st_ino, status.st_size, status.st_ctime_ns)


@lru_cache(maxsize=64)
def _remembered(video: Path, *version: int) -> Timeline:
    return _measure(video)


def _measure(video: Path | bytes) -> Timeline:
    with open_video(video) as (container, stream):
        tick, frame_s = float(stream.time_base or 0), float(1 / (stream.guessed_rate or 25))
        # AVI stores only decoding times, and the others that FFmpeg makes up are out of order.
        is_avi = container.format.name == "avi"
        stamps: list[int | None] = []
        keys, last_s = [], 0.0
        for packet in container.demux():
            if packet.size and not packet.is_discard:
                stamp = packet.dts if is_avi else packet.pts
                end = ((stamp or 0) + (packet.duration or 0)) * float(packet.time_base or 0)
                last_s = max(last_s, end)
                if packet.stream.index == stream.index:
                    keys += [len(stamps)] * packet.is_keyframe
                    stamps.append(stamp)
        promised = _promised_end(container, stream)
    if not stamps:
        raise VideoError("the video has no frames")
    stamped = np.array([stamp * tick for stamp in stamps if stamp is not None])
    unstamped = len(stamped) < len(stamps)  # A raw stream.
    by_packet = np.arange(len(stamps)) * frame_s if unstamped else stamped
    times = np.sort(by_packet)
    duration = times[-1] - times[0] + (np.median(np.diff(times)) if len(times) > 1 else frame_s)
    cut_off = promised - last_s > MISSING_TAIL_S
    return Timeline(
        origin_s=float(times[0]),
        duration_s=float(duration),
        counted_s=list(times - times[0]) if is_avi or unstamped else None,
        keyframes=[(by_packet[number] - times[0], number) for number in keys],
        damage=f"the video is cut off after {last_s:.1f} s of {promised:.1f} s"
        if cut_off
        else None,
    )


def _promised_end(container: InputContainer, stream: VideoStream) -> float:
    """Give the time at which the header says that the file ends, in formats whose header knows."""
    name, duration = container.format.name, (container.duration or 0) / av.time_base
    if name == "avi":
        return float(stream.frames * (stream.time_base or 0))
    if name.startswith("mov"):
        return duration + (container.start_time or 0) / av.time_base
    return duration if name.startswith("matroska") else 0.0

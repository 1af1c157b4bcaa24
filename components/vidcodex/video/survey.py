"""What can be learned of a video quickly, before any long work."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from vidcodex.errors import VideoError
from vidcodex.video.container import open_video
from vidcodex.video.timeline import timeline_of


@dataclass(frozen=True)
class Survey:
    duration_s: float
    damage: str | None
    footage: str  # A hash of the coded frames, which new tags or another container leave alone.


def survey(video: Path) -> Survey:
    """Raise `VideoError` unless the file is a video. No frame is decoded."""
    if not video.is_file():  # Opening a pipe would wait without end.
        raise VideoError("it is not a file")
    timeline, digest = timeline_of(video), hashlib.sha256()
    with open_video(video) as (container, stream):
        for packet in container.demux(stream):
            if packet.size and not packet.is_discard:
                digest.update(memoryview(packet))
    return Survey(timeline.duration_s, timeline.damage, digest.hexdigest())

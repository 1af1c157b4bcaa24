"""What can be learned of a video quickly, before any long work."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import av

from vidcodex.video.container import demux, open_video
from vidcodex.video.isolation import isolated
from vidcodex.video.timeline import timeline_of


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

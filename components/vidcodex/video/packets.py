"""A video's coded frames, with their times, from anywhere in it."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from itertools import chain, takewhile
from typing import Any

import av
import numpy as np

from vidcodex.video.container import demux, open_video, seek
from vidcodex.video.sources import Video
from vidcodex.video.timeline import INDEXED, stamp_of, timeline_of

EPSILON_S = 1e-4
MAX_REORDERING = 16  # Frames that are decoded before one, and shown after it.
RUN_UPS_S = (1, 4, 16, 64)  # With no index, a seek lands only near its target.


@dataclass(eq=False)
class Coded:
    time_s: float | None  # None if it is never shown, but later frames may need it.
    is_key: bool
    size: int
    packet: Any = field(default=None, repr=False)


class PacketReader(ExitStack):
    """An open video. Reading starts with a `jump`."""

    def __init__(self, video: Video) -> None:
        super().__init__()
        with ExitStack() as opening:
            self.stream = opening.enter_context(open_video(video))
            self.timeline = timeline_of(video, self.stream)
            self.push(opening.pop_all())
        self._video = video
        # What a stream itself declares can be too low.
        self.reordering = 0 if self.stream.codec_context.codec.intra_only else MAX_REORDERING

    def jump(self, time_s: float) -> Iterator[Coded]:
        """Yield the packets from a keyframe at or before this time, or else from the start.

        The stream's decoder forgets all that it was fed.
        """
        timeline = self.timeline
        if timeline.clock != "count":
            key_s = max(timeline.keyframes_s[timeline.keyframes_s <= time_s + EPSILON_S], default=0)
            exact = (
                [max(time_s, 0)] if self.stream.container.format.name.startswith(INDEXED) else []
            )
            for target in [*exact, *(key_s - run_up for run_up in RUN_UPS_S if run_up < key_s)]:
                if seek(self.stream, timeline.origin_s + target + EPSILON_S):
                    packets = self._from_here()
                    if key := self._key_by(packets, max(time_s, 0)):
                        return chain([key], packets)
        # Not every format can seek, even to its start.
        self.close()
        self.stream = self.enter_context(open_video(self._video))
        packets = self._from_here()
        if len(timeline.keyframes_s) and (key := self._key_by(packets, np.inf)):
            return chain([key], packets)
        return packets

    def _key_by(self, packets: Iterator[Coded], time_s: float) -> Coded | None:
        """Pass over what comes before the next keyframe, unless that is after this time."""
        early = takewhile(lambda coded: (coded.time_s or 0) <= time_s + EPSILON_S, packets)
        return next((coded for coded in early if coded.is_key), None)

    def _from_here(self) -> Iterator[Coded]:
        timeline = self.timeline
        clock, origin_s, frame_s = timeline.clock, timeline.origin_s, timeline.frame_s
        tick_s = float(self.stream.time_base or 0)
        with suppress(av.FFmpegError):  # The timeline ends there too, and says so.
            for number, packet in enumerate(demux(self.stream)):
                stamp = number * frame_s if clock == "count" else stamp_of(packet, clock, tick_s)
                time_s = None
                if stamp is not None and stamp > origin_s - EPSILON_S and not packet.is_discard:
                    time_s = stamp - origin_s
                yield Coded(time_s, packet.is_keyframe, packet.size, packet)

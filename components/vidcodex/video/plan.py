"""Choose a clip's frames, and the fewest packets that a decoder needs to give them.

Packets are read ahead, which is cheap, and wait. Those that a later keyframe makes needless are
never decoded.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from vidcodex.video.packets import EPSILON_S, Coded

REACH = 0.25  # Of a span, to each side of its middle.
MIN_FRAMES_TO_REACH = 12  # In a span. With fewer, a sample's exact time matters more than its cost.
MIN_JUMP_S = 1.0
MAX_WAITING_BYTES, MAX_WAITING_PACKETS, NEAR_PACKETS = 32 << 20, 10_000, 64


@dataclass(frozen=True)
class Step:
    """Decode `packets`, so as to get the frame `wanted`. Then, if `ends_run`, empty the decoder."""

    packets: list[Coded] = field(default_factory=list)
    wanted: Coded | None = None
    ends_run: bool = False


@dataclass(frozen=True)
class Moment:
    time_s: float
    # A frame between these may stand for the one on show, if it takes less decoding.
    reach_s: tuple[float, float] = (0, -1)

    @property
    def is_loose(self) -> bool:
        return self.reach_s[0] < self.reach_s[1]


def moments_of(
    edges_s: NDArray[np.float64], keyframes_s: NDArray[np.float64], *, frame_s: float
) -> list[Moment]:
    """Give the middle of each span, or in a long span, a cheaper time near the middle."""
    middles, span_s = ((edges_s[:-1] + edges_s[1:]) / 2).tolist(), edges_s[1] - edges_s[0]
    if not len(keyframes_s) or span_s < MIN_FRAMES_TO_REACH * frame_s - EPSILON_S:
        return [Moment(middle) for middle in middles]
    moments, reach = [], REACH * span_s + EPSILON_S
    for middle in middles:
        earliest, latest = middle - reach, middle + reach
        # The nudge settles a tie the same way at any rounding of the times.
        time = float(keyframes_s[np.abs(keyframes_s - middle + frame_s / 7).argmin()])
        if not earliest <= time <= latest:
            # If the next sample starts from another keyframe, decoding can stop early.
            is_last = ((latest < keyframes_s) & (keyframes_s <= latest + span_s)).any()
            time = earliest + frame_s if is_last or middle == middles[-1] else middle
        moments.append(Moment(time, (earliest, latest)))
    return moments


class Planner:
    """`warm_up_s` makes every run of the decoder start at least that long before its samples."""

    def __init__(
        self,
        jump: Callable[[float], Iterator[Coded]],
        keyframes_s: NDArray[np.float64],
        *,
        reordering: int,
        warm_up_s: float = 0.0,
    ) -> None:
        self._jump, self._keyframes_s, self._warm_up_s = jump, keyframes_s, warm_up_s
        self._lookahead = reordering + 1
        self._source: Iterator[Coded] | None = None
        self._waiting: list[Coded] = []
        self._upcoming: list[Coded] = []  # Decoded already, but not shown before the last sample.
        self._read_s = 0.0

    def steps(self, moments: list[Moment]) -> Iterator[Step]:
        """Yield steps that want one frame for each moment, in order."""
        for moment in moments:
            start_s = moment.time_s - self._warm_up_s
            if self._source is None or self._is_far(start_s):
                yield self._end_run(len(self._waiting))
                self._source = self._jump(start_s)
            yield from self._read_past(moment.time_s)
            if wanted := self._choose(moment):
                assert wanted.time_s is not None
                yield from self._restart_by(wanted.time_s - self._warm_up_s)
                count = self._waiting.index(wanted) + 1 if wanted in self._waiting else 0
                yield Step(self._take(count), wanted)
                self._upcoming = [c for c in self._upcoming if _time(c) >= wanted.time_s]
        yield self._end_run(len(self._waiting))

    def _is_far(self, time_s: float) -> bool:
        keys = self._keyframes_s
        return bool(((keys > self._read_s + MIN_JUMP_S) & (keys <= time_s + EPSILON_S)).any())

    def _read_past(self, time_s: float) -> Iterator[Step]:
        """Read until every frame up to this time has come."""
        assert self._source is not None
        later = sum(_time(c) > time_s + EPSILON_S for c in (*self._upcoming, *self._waiting))
        size = sum(coded.size for coded in self._waiting)
        while later < self._lookahead and (coded := next(self._source, None)):
            self._waiting.append(coded)
            self._read_s = max(self._read_s, _time(coded))
            later += _time(coded) > time_s + EPSILON_S
            size += coded.size
            if size > MAX_WAITING_BYTES or len(self._waiting) > MAX_WAITING_PACKETS:
                yield from self._restart_by(time_s - self._warm_up_s)
                if older := self._waiting[:-NEAR_PACKETS]:
                    yield Step(self._take(len(older)))
                    self._upcoming = []
                size = 0

    def _choose(self, moment: Moment) -> Coded | None:
        shown = [c for c in (*self._upcoming, *self._waiting) if c.time_s is not None]
        earliest, latest = moment.reach_s
        near = [coded for coded in shown if earliest <= _time(coded) <= latest]
        if keys := [coded for coded in near if coded.is_key]:
            return min(keys, key=lambda coded: abs(_time(coded) - moment.time_s))
        begun = [coded for coded in shown if _time(coded) <= moment.time_s + EPSILON_S]
        if not begun:
            return min(shown, key=_time, default=None)
        on_show = max(begun, key=_time)
        # A frame that is decoded before this one, but shown after it, must be decoded anyway.
        before = shown[: shown.index(on_show)]
        needed = (coded for coded in before if _time(on_show) < _time(coded) <= latest)
        return min(needed, key=_time, default=on_show)

    def _restart_by(self, time_s: float) -> Iterator[Step]:
        """Drop what waits before the last keyframe up to this time."""
        keys = (n for n, c in enumerate(self._waiting) if c.is_key and c.time_s is not None)
        if count := max(
            (n for n in keys if _time(self._waiting[n]) <= time_s + EPSILON_S), default=0
        ):
            yield self._end_run(count)

    def _end_run(self, dropped: int) -> Step:
        """The step holds the next few packets, for a decoder whose frames have no stamps."""
        step = Step(self._take(dropped)[: self._lookahead], ends_run=True)
        self._upcoming = []
        return step

    def _take(self, count: int) -> list[Coded]:
        taken, self._waiting = self._waiting[:count], self._waiting[count:]
        self._upcoming += taken
        return taken


def _time(coded: Coded) -> float:
    return -np.inf if coded.time_s is None else coded.time_s

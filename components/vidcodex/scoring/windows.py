"""Cut a long clip into windows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from vidcodex.errors import InputError
from vidcodex.video.frames import Clip
from vidcodex.video.timeline import Timeline

MIN_WINDOW_S = 0.1


@dataclass(frozen=True)
class Windows:
    length_s: float
    step_s: float

    def __post_init__(self) -> None:
        if not all(MIN_WINDOW_S <= seconds < math.inf for seconds in (self.length_s, self.step_s)):
            raise InputError(f"A window and its step must each last {MIN_WINDOW_S} s or more.")

    def of(self, clip: Clip, timeline: Timeline) -> Iterator[Clip]:
        """The last window ends with the clip, so that all are equally long."""
        first, end = clip.start_s or 0.0, min(clip.end_s or math.inf, timeline.duration_s)
        if end - first <= self.length_s:
            yield clip
            return
        last = math.ceil(round((end - first - self.length_s) / self.step_s, 3))
        for number in range(last + 1):
            start = min(first + number * self.step_s, end - self.length_s)
            # An open end lets the last record say what is missing.
            is_open = number == last and timeline.damage
            stop = clip.end_s if is_open else round(start + self.length_s, 3)
            yield Clip(clip.video, round(start, 3), stop)


def windows_of(window_s: float | None, step_s: float | None) -> Windows | None:
    if window_s is not None:
        return Windows(float(window_s), float(window_s if step_s is None else step_s))
    if step_s is not None:
        raise InputError("A step needs a window. Give its length too.")
    return None

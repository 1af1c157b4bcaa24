"""What happens in a clip of the sample, and when."""

from dataclasses import dataclass
from enum import StrEnum
from random import Random

LABELS = ("ball", "foul", "retreat", "steal", "strike")
SECONDS = 3.0


class Event(StrEnum):
    IN_ZONE = "the pitch is inside the strike zone"
    HIGH = "the pitch is above the strike zone"
    DIRT = "the pitch bounces in the dirt"
    NO_SWING = "the batter does not swing"
    SWING = "the batter swings"
    MISS = "the batter misses the ball"
    CONTACT = "the bat hits the ball"
    STANDS = "the ball flies into the stands"
    THROW = "the catcher throws the ball"
    RUN_ON = "the runner runs to second base"
    RUN_BACK = "the runner runs back to first base"


@dataclass(frozen=True)
class Play:
    """A pitch and what follows it. `events` holds the start and end of each, in seconds."""

    label: str
    released: float
    arrives: float
    events: dict[Event, tuple[float, float]]

    def phase(self, event: Event, time: float) -> float | None:
        """How far `event` has come, from 0 to 1. None if it is not under way."""
        start, end = self.events.get(event, (0, 0))
        return (time - start) / (end - start) if start <= time < end else None


def invent_play(label: str, rng: Random) -> Play:
    """Draw a play with this label. Its timing does not depend on the label."""
    released = rng.uniform(0.1, 0.5)
    arrives = released + rng.uniform(0.45, 0.65)
    run_starts = arrives + rng.uniform(0.65, 0.75)
    run = (run_starts, run_starts + rng.uniform(0.9, 1.1))
    pitch = (arrives - 0.15, arrives + 0.3)
    swing = (arrives - 0.2, arrives + 0.3)
    spans = {
        Event.IN_ZONE: pitch,
        Event.HIGH: pitch,
        Event.DIRT: pitch,
        Event.NO_SWING: swing,
        Event.SWING: swing,
        Event.MISS: (arrives - 0.1, arrives + 0.3),
        Event.CONTACT: (arrives, arrives + 0.25),
        Event.STANDS: (arrives, arrives + rng.uniform(1.0, 1.4)),
        Event.THROW: (arrives + 0.3, arrives + 0.65),
        Event.RUN_ON: run,
        Event.RUN_BACK: run,
    }
    events = {event: spans[event] for event in _choose_events(label, rng)}
    return Play(label, released, arrives, events)


def _choose_events(label: str, rng: Random) -> list[Event]:
    wide = rng.choice([Event.HIGH, Event.DIRT])
    anywhere = rng.choice([Event.IN_ZONE, wide])
    strikes = [[Event.IN_ZONE, Event.NO_SWING], [anywhere, Event.SWING, Event.MISS]]
    return {
        "ball": [wide, Event.NO_SWING],
        "strike": rng.choice(strikes),
        "foul": [Event.IN_ZONE, Event.SWING, Event.CONTACT, Event.STANDS],
        "steal": [anywhere, Event.NO_SWING, Event.THROW, Event.RUN_ON],
        "retreat": [anywhere, Event.NO_SWING, Event.THROW, Event.RUN_BACK],
    }[label]

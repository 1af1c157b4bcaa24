"""The sample's plays: what happens in each and when, and how an annotator might explain it."""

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


WORDINGS = {
    Event.IN_ZONE: [
        "the {ball} was inside the strike zone",
        "the {ball} was in the strike zone",
        "the {ball} went through the strike zone",
    ],
    Event.HIGH: [
        "the {ball} was above the strike zone",
        "the {ball} was too high",
        "the {ball} sailed above the zone",
    ],
    Event.DIRT: [
        "the {ball} bounced in the dirt",
        "the {ball} landed in the dirt",
        "the {ball} hit the dirt",
    ],
    Event.NO_SWING: [
        "the {batter} did not swing",
        "the {batter} didn't swing",
        "the {batter} never swung",
    ],
    Event.SWING: ["the {batter} swung", "the {batter} swung the bat", "the {batter} took a swing"],
    Event.MISS: [
        "the {batter} missed the {ball}",
        "the {batter} missed",
        "the {batter} did not make contact",
    ],
    Event.CONTACT: [
        "the {batter} hit the ball",
        "the bat hit the ball",
        "the {batter} made contact",
    ],
    Event.STANDS: [
        "the ball flew into the stands",
        "the ball went into the stands",
        "the ball landed in the crowd",
    ],
    Event.THROW: ["the catcher threw the ball", "the catcher made a throw"],
    Event.RUN_ON: [
        "the runner ran to second base",
        "the runner sprinted to second",
        "the runner went to second base",
    ],
    Event.RUN_BACK: [
        "the runner ran back to first base",
        "the runner went back to first",
        "the runner returned to first base",
    ],
}
EXCUSES = ["The video did not load.", "could not tell", "I don't know the rules well enough"]

# People seldom mention the pitch or the batter when the play was about something else.
ASIDES = {
    "foul": {Event.IN_ZONE},
    "steal": {Event.IN_ZONE, Event.HIGH, Event.DIRT, Event.NO_SWING},
    "retreat": {Event.IN_ZONE, Event.HIGH, Event.DIRT, Event.NO_SWING},
}
MENTION_RATE, ASIDE_RATE, LABEL_RATE, TYPO_RATE = 0.8, 0.3, 0.15, 0.08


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


def explain(play: Play, rng: Random) -> str:
    """Write one person's explanation. It leaves events out, but never invents one."""
    asides = ASIDES.get(play.label, set())
    mentioned = [
        event
        for event in play.events
        if rng.random() < (ASIDE_RATE if event in asides else MENTION_RATE)
    ]
    names = {
        "ball": rng.choice(["ball", "pitch"]),
        "batter": rng.choice(["batter", "batter", "hitter"]),
    }
    first, *rest = (
        rng.choice(WORDINGS[event]).format(**names) for event in mentioned or [*play.events][-1:]
    )
    text = first + "".join(rng.choice([" and ", ", and ", ". ", ". Then "]) + part for part in rest)
    if rng.random() < LABEL_RATE:
        text += f", so it was a {play.label}"
    if rng.random() < TYPO_RATE:
        text = _mistype(text, rng)
    if rng.random() < 0.6:
        text = ". ".join(sentence.capitalize() for sentence in text.split(". ")) + "."
    return text


def _mistype(text: str, rng: Random) -> str:
    at = rng.randrange(1, len(text) - 1)
    swapped = text[:at] + text[at + 1] + text[at] + text[at + 2 :]
    return rng.choice([swapped, text[:at] + text[at + 1 :]])

"""Explain a play as people do: with synonyms, negation, omissions and typos."""

from random import Random

from vidcodex.data.sample.plays import Event, Play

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
MENTION_RATE, ASIDE_RATE, VERDICT_RATE, TYPO_RATE = 0.8, 0.3, 0.15, 0.08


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
    if rng.random() < VERDICT_RATE:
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

"""A model-written corpus from a bottling line, with just two labels."""

from random import Random

KINDS = {
    "sound cap": ["the cap is sealed", "the cap is properly sealed", "the lid is sealed"],
    "sound label": ["the label is straight", "the sticker is straight", "the label looks straight"],
    "sound level": ["the bottle is full", "the bottle is completely full"],
    "crack": ["the cap is cracked", "the cap has a crack", "there is a crack in the cap"],
    "seal": ["the cap is not sealed", "the cap isn't sealed", "the cap is unsealed"],
    "label": ["the label is crooked", "the sticker is crooked", "the label looks crooked"],
    "level": ["the bottle is half empty", "the bottle is nearly empty", "the bottle is empty"],
    "leak": ["liquid leaks from the neck", "liquid is leaking from the neck", "the neck leaks"],
    "fall": ["the bottle falls off the belt", "the bottle fell off the conveyor belt"],
}
GOOD = [kind for kind in KINDS if kind.startswith("sound")]
DEFECTS = [kind for kind in KINDS if kind not in GOOD]


def factory_rows(clips=160):
    rng, rows = Random(0), []
    for number in range(clips):
        label = ("good", "faulty")[number % 2]
        kinds = rng.sample(GOOD, 2) if label == "good" else [rng.choice(DEFECTS)]
        text = " and ".join(rng.choice(KINDS[kind]) for kind in kinds)
        text += rng.choice(["", "", ".", f", so it is {label}"])
        rows.append((f"{number:03}.mp4", label, text))
    return rows

"""Stratified sampling of whole units: the sets of clips that must stay together.

A table of clips has each one's `label` and `unit`. Units are taken in the order of their numbers.
"""

from collections import Counter
from collections.abc import Hashable

import pandas as pd

MIN_TRAINING_CLIPS = 3

Counts = dict[Hashable, int]  # By label.


def draw(clips: pd.DataFrame, *, held: pd.Series, free: pd.Series, share: float) -> pd.Series:
    """Add `free` units to the `held` clips, until those are `share` of each label. Mark them all.

    A unit must fit in what its labels still need, or it trains. That gives way only where there
    would be nothing to judge by: in a first draw, and for up to half of a label that has none held.
    """
    total, have = Counter(clips["label"]), Counter(clips["label"][held])
    units, is_first, drawn = _counts(clips[free & ~held]), not held.any(), set()

    def need(label: Hashable) -> float:
        return share * total[label] - have[label]

    def fits(unit: Counts) -> bool:
        return all(count < need(label) + 0.5 for label, count in unit.items())

    def comes_nearer(unit: Counts) -> bool:
        gains = (count * (2 * need(label) - count) / total[label] for label, count in unit.items())
        return is_first and sum(gains) > 0

    def fills_a_void(unit: Counts) -> bool:
        needed = sum(n for k, n in unit.items() if not have[k] and (is_first or 2 * n <= total[k]))
        return 2 * needed >= sum(unit.values())

    def leaves_enough(unit: Counts) -> bool:
        return all(total[k] - have[k] - count >= MIN_TRAINING_CLIPS for k, count in unit.items())

    by_size = sorted(units, key=lambda number: sum(units[number].values()))
    for is_wanted, order in ((fits, units), (comes_nearer, by_size), (fills_a_void, by_size)):
        for number in order:
            if number not in drawn and is_wanted(units[number]) and leaves_enough(units[number]):
                drawn.add(number)
                have.update(units[number])
    return held | clips["unit"].isin(drawn)


def halve(clips: pd.DataFrame) -> pd.Series:
    """Mark half of the clips, and as near as may be, half of each label's."""
    total, lead = Counter(clips["label"]), Counter[Hashable]()
    units, marked = _counts(clips), set()
    for number in sorted(units, key=lambda number: -sum(units[number].values())):
        unit = units[number]
        excess = sum(count * lead[label] / total[label] for label, count in unit.items())
        if (excess or lead.total()) < 0:
            marked.add(number)
            lead.update(unit)
        else:
            lead.subtract(unit)
    return clips["unit"].isin(marked)


def _counts(clips: pd.DataFrame) -> dict[int, Counts]:
    units: dict[int, Counts] = {}
    for (unit, label), count in sorted(
        Counter(zip(clips["unit"], clips["label"], strict=True)).items()
    ):
        units.setdefault(unit, {})[label] = count
    return units

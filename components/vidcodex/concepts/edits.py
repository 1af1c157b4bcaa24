"""Apply a curation: find its phrases in the corpus once, then regroup by it in every trial."""

import difflib
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import hstack

from vidcodex.concepts.complete import PhraseFinder
from vidcodex.concepts.curation import Curation
from vidcodex.concepts.group import UNGROUPED
from vidcodex.concepts.guards import Stance
from vidcodex.concepts.phrases import Phrases, indicator
from vidcodex.concepts.words import as_phrase

SUGGESTIONS = 3


@dataclass(frozen=True)
class Edits:
    """A curation, with phrases as numbers. Whatever the expert edits is pinned, unless dropped."""

    splits: list[list[int]] = field(default_factory=list)
    merges: list[list[int]] = field(default_factory=list)
    names: dict[int, str] = field(default_factory=dict)
    drops: list[int] = field(default_factory=list)
    pins: list[int] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)  # Says which entries found nothing.


def resolve(curation: Curation, phrases: Phrases, clips: pd.DataFrame) -> tuple[Phrases, Edits]:
    """Find the curation's phrases among those of the training clips, after adding its own."""
    if curation == Curation(describe=curation.describe):
        return phrases, Edits()
    training = (clips["split"] == "train").to_numpy()
    phrases = _with_added(phrases, [text for texts in curation.add.values() for text in texts])
    learned = np.flatnonzero(phrases.presence()[training].sum(axis=0))
    number = {phrases.names[index]: int(index) for index in learned if phrases.names[index]}
    number |= {as_phrase(phrases.texts[index]): int(index) for index in learned}
    number |= {phrases.texts[index]: int(index) for index in learned}
    unmatched: list[str] = []

    def find(section: str, *typed: str) -> list[int]:
        found = []
        for text in typed:
            if (index := number.get(text, number.get(as_phrase(text)))) is not None:
                found.append(index)
            else:
                unmatched.append(_no_match(section, text, list(number)))
        return found

    added = {name: find("add", *texts) for name, texts in curation.add.items()}
    names = {index: name for name, indices in added.items() for index in indices}
    # An added concept can be merged, renamed or dropped by its name.
    number = {as_phrase(name): index for index, name in names.items()} | number
    names |= {i: name for text, name in curation.rename.items() for i in find("rename", text)}
    splits = [*(find("split", *texts) for texts in curation.split), *added.values()]
    merges = [find("merge", *texts) for texts in curation.merge]
    pins = [*find("pin", *curation.pin), *names, *(i for found in splits + merges for i in found)]
    return phrases, Edits(splits, merges, names, find("drop", *curation.drop), pins, unmatched)


def regroup(groups: NDArray[np.intp], phrases: Phrases, edits: Edits) -> NDArray[np.intp]:
    """Split off, then merge. Every phrase that the curation names ends up in some group."""
    groups, anchors = groups.copy(), phrases.anchors
    anchor_of = anchors.phrases[anchors.nearest]
    for members in filter(None, edits.splits):
        number = groups.max() + 1
        groups[np.isin(anchor_of, members) & (groups != UNGROUPED)] = number
        groups[members] = number
    for phrase in (*edits.pins, *edits.drops):
        if groups[phrase] == UNGROUPED:
            groups[phrase] = groups.max() + 1
    for members in filter(None, edits.merges):
        groups[np.isin(groups, groups[members])] = groups[members[0]]
    return groups


def _with_added(phrases: Phrases, typed: list[str]) -> Phrases:
    """Look for the added wordings in every explanation, as completion does."""
    wanted = sorted(set(map(as_phrase, typed)) - {""})
    if not wanted:
        return phrases
    new = sorted(set(wanted) - set(phrases.texts))
    texts, finder = phrases.texts + new, PhraseFinder(wanted)
    found = indicator([finder.find(wording) for wording in phrases.wordings], texts)
    mentions = hstack([phrases.mentions, found[:, len(phrases.texts) :]], format="csr")
    anchors, room = phrases.anchors, (0, len(new))
    return replace(
        phrases,
        texts=texts,
        names=phrases.names + new,
        readings=phrases.readings + new,
        is_general=np.pad(phrases.is_general, room),
        is_clothing=np.pad(phrases.is_clothing, room),
        stances=phrases.stances + [Stance()] * len(new),
        restates=np.pad(phrases.restates, room) & [text not in wanted for text in texts],
        clarity=np.pad(phrases.clarity, room, constant_values=1),
        positions=np.pad(phrases.positions, room, constant_values=0.5),
        anchors=replace(
            anchors,
            nearest=np.pad(anchors.nearest, room),
            distance=np.pad(anchors.distance, room, constant_values=np.inf),
        ),
        mentions=mentions.maximum(found),
    )


def _no_match(section: str, typed: str, known: list[str]) -> str:
    wanted = as_phrase(typed)
    words = set(wanted.split())
    likely = sorted(known, key=lambda text: -len(words & set(text.split())) / (len(text) + 30))
    nearest = difflib.get_close_matches(wanted, likely[:500], n=SUGGESTIONS, cutoff=0)
    listed = ", ".join(f'"{text}"' for text in nearest)
    return f'{section}: "{typed}" matches no phrase of a training clip. The nearest are {listed}.'

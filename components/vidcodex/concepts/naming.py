"""CoDEX step 6: name a group by a statement that claims no more than its members share."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vidcodex.concepts.entailment import Entails
from vidcodex.concepts.group import UNGROUPED, members_of
from vidcodex.concepts.phrases import Phrases
from vidcodex.concepts.words import content_stems

# A step of 0.1 in similarity to the group's centre weighs as much as a factor of 6 in clarity.
CENTRALITY_WEIGHT = 18.0
COST_PER_WORD = 0.15
# A garbled or rare wording is no name, however true. It needs these shares: of the clearest one's
# clarity, of the commonest one's clips, and for each of its words, of the group's mentions.
MIN_SHARE_OF_CLARITY, MIN_SHARE_OF_USE, MIN_SHARE_OF_WORD = 0.15, 0.2, 0.15
# The entailment model takes "plays with an animal" to imply "holds an animal". So a name's rarest
# word also needs this share of the use that the commonest wording's has.
MIN_SHARE_OF_USUAL = 0.7
MENTIONS_READ = 16
CLEAREST_TRIED, COMMONEST_TRIED = 3, 4
ENOUGH = 0.9  # A name that this share of the mentions implies ends the search.
WORTH_LESS_CLARITY = 0.13  # What a less clear name must add to that share.
MIN_SHARED = 0.7  # If fewer of its mentions imply its best name, a group holds several facts.

Members = NDArray[np.intp]  # A group's training phrases, commonest first.


class Name(NamedTuple):
    text: str
    share: float  # Of the group's mentions, those that imply it.


@dataclass(frozen=True)
class Namer:
    phrases: Phrases
    counts: NDArray[np.float64]  # [phrases], the training clips that hold each
    uses: NDArray[np.float64]  # [explanations], the training clips that each explains
    entails: Entails

    def name(self, groups: Sequence[Members], taken: Collection[str] = ()) -> list[Name]:
        """Give each group the clearest name that its mentions imply, or else the most implied."""
        tried = [self._wordings(members, taken) for members in groups]
        mentions, best = list(map(self._mentions, groups)), [Name("", -1)] * len(groups)
        for rank in range(max(map(len, tried), default=0)):
            asked = [n for n, own in enumerate(tried) if own[rank:] and best[n].share < ENOUGH]
            answers = self._imply([(mentions[n], tried[n][rank]) for n in asked])
            for n, implied in zip(asked, answers, strict=True):
                if implied.mean() > best[n].share + WORTH_LESS_CLARITY:
                    best[n] = Name(tried[n][rank], implied.mean())
        return best

    def split(self, groups: NDArray[np.intp], numbers: Sequence[int]) -> NDArray[np.intp]:
        """Where no name fits one of these groups, part the phrases that its best does not fit."""
        tried = np.setdiff1d(np.intersect1d(numbers, groups[self.counts > 0]), [UNGROUPED])
        dissenters = self._dissenters([members_of(n, groups, self.counts) for n in tried])
        leaves = np.isin(self.phrases.anchors.nearest, dissenters) & np.isin(groups, tried)
        return np.where(leaves, groups.max() + 1 + np.searchsorted(tried, groups), groups)

    def _dissenters(self, groups: Sequence[Members]) -> NDArray[np.intp]:
        """Of each group that no name fits, number the anchors that do not imply its best one."""
        anchors, names, questions, doubted = self.phrases.anchors, self.phrases.names, [], []
        for members, (name, share) in zip(groups, self.name(groups), strict=True):
            if share < MIN_SHARED:
                own = anchors.nearest[[n for n in members if names[n] == name]]
                doubted.append(others := np.setdiff1d(anchors.nearest[members], own))
                questions.append(
                    ([self.phrases.readings[n] for n in anchors.phrases[others]], name)
                )
        answers = zip(doubted, self._imply(questions), strict=True)
        return np.array([n for asked, implied in answers for n in asked[~implied]], np.intp)

    def _wordings(self, members: Members, taken: Collection[str]) -> list[str]:
        """Give the names to try, in order."""
        names, clarity = self.phrases.names, self.phrases.clarity
        named = np.array([n for n in members if names[n] and names[n] not in taken])
        if not len(named):
            return [next(filter(None, (names[n] for n in members)), self.phrases.texts[members[0]])]
        named = self._in_usual_words(named, members)
        named = named[clarity[named] >= MIN_SHARE_OF_CLARITY * clarity[named].max()]
        named = named[self.counts[named] >= MIN_SHARE_OF_USE * self.counts[named].max()]
        clearest = _by_clarity(self.phrases, named, self.counts)
        shortest = sorted(named[: 3 * COMMONEST_TRIED], key=lambda n: len(names[n].split()))
        tried = [*clearest[:CLEAREST_TRIED], *named[:COMMONEST_TRIED], *shortest[:2]]
        return list(dict.fromkeys(names[n] for n in tried))

    def _in_usual_words(self, named: Members, members: Members) -> Members:
        """Leave out the wordings with a word that few of the group use, as a misparse has."""
        stems, uses = {n: content_stems(self.phrases.texts[n]) for n in members}, Counter[str]()
        for n in members:
            uses.update(dict.fromkeys(stems[n], self.counts[n]))
        rarest = np.array([min((uses[stem] for stem in stems[n]), default=0) for n in named])
        least = max(MIN_SHARE_OF_WORD * self.counts[members].sum(), MIN_SHARE_OF_USUAL * rarest[0])
        return named[rarest >= min(least, rarest.max())]

    def _imply(self, questions: list[tuple[list[str], str]]) -> list[NDArray[np.bool_]]:
        """For each list of premises and its name, tell which of them imply it."""
        pairs = [(text, name) for texts, name in questions for text in texts if text != name]
        verdicts = iter(self.entails(pairs))
        return [
            np.array([text == name or next(verdicts) for text in texts], bool)
            for texts, name in questions
        ]

    def _mentions(self, members: Members) -> list[str]:
        """Take explanations evenly from those that hold the group, and give their words for it."""
        phrases, texts = self.phrases, self.phrases.texts
        weights = (self.uses * (phrases.mentions[:, members].sum(axis=1) > 0)).cumsum()
        marks = (np.arange(MENTIONS_READ) + 0.5) * weights[-1] / MENTIONS_READ
        found, ends = [], phrases.mentions.indptr
        for row in np.searchsorted(weights, marks):
            held = phrases.mentions.indices[ends[row] : ends[row + 1]]
            # "There is a crack" may go on "in the cap", which need not be in this group.
            openings = tuple(texts[n] for n in np.intersect1d(held, members))
            own = [n for n in held if texts[n].startswith(openings)]
            fullest = max(own, key=lambda n: (not phrases.is_general[n], len(phrases.names[n]), n))
            found.append(phrases.readings[fullest])
        return found


def _by_clarity(
    phrases: Phrases, members: NDArray[np.intp], counts: NDArray[np.float64]
) -> NDArray[np.intp]:
    """Put first a short, full sentence that people often say, close to what the group says."""
    anchors = phrases.anchors
    anchored = members[anchors.phrases[anchors.nearest[members]] == members]
    candidates = np.sort(anchored if len(anchored) else members)
    vectors = anchors.vectors[anchors.nearest[candidates]]
    centre = counts[candidates] @ vectors
    merit = (
        np.log(phrases.clarity[candidates])
        + CENTRALITY_WEIGHT * (vectors @ centre) / np.linalg.norm(centre)
        - COST_PER_WORD * np.array([len(phrases.texts[index].split()) for index in candidates])
    )
    return candidates[np.argsort(-merit, kind="stable")]


def slug(name: str, taken: set[str]) -> str:
    base = "-".join(re.findall(r"[^\W_]+", name.lower())) or "concept"
    numbered = (f"{base}-{number}" for number in range(2, len(taken) + 3))
    return next(candidate for candidate in (base, *numbered) if candidate not in taken)

"""CoDEX step 6: name a group by a statement that claims no more than its members share."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidcodex.concepts.entailment import Entails
from vidcodex.concepts.phrases import Phrases

# A step of 0.1 in similarity to the group's centre weighs as much as a factor of 6 in clarity.
CENTRALITY_WEIGHT = 18.0
COST_PER_WORD = 0.15
MIN_SHARE_OF_CLARITY = 0.15  # Of the clearest. A garbled or rare wording is no name, however true.
MENTIONS_READ = 16
CLEAREST_TRIED, COMMONEST_TRIED = 3, 4
ENOUGH = 0.9  # A name that this share of the mentions implies ends the search.
WORTH_LESS_CLARITY = 0.07  # What a less clear name must add to that share.
MIN_SHARED = 0.7  # If fewer of its mentions imply its best name, a group holds several facts.


@dataclass(frozen=True)
class Namer:
    phrases: Phrases
    counts: NDArray[np.float64]  # [phrases], the training clips that hold each
    uses: NDArray[np.float64]  # [explanations], the training clips that each explains
    entails: Entails

    def name(self, members: NDArray[np.intp], taken: Collection[str] = ()) -> tuple[str, float]:
        """Give the clearest name that a group's mentions imply, or else the most implied.

        Args:
            members: The group's training phrases, commonest first.
            taken: The names of other concepts.

        Returns:
            The name, and the share of the mentions that imply it.
        """
        names, clarity = self.phrases.names, self.phrases.clarity
        named = np.array([n for n in members if names[n] and names[n] not in taken])
        if not len(named):
            return self._said(next((n for n in members if names[n]), members[0])), 1
        named = named[clarity[named] >= MIN_SHARE_OF_CLARITY * clarity[named].max()]
        clearest = _by_clarity(self.phrases, named, self.counts)
        shortest = sorted(named[: 3 * COMMONEST_TRIED], key=lambda n: len(names[n].split()))
        tried = [*clearest[:CLEAREST_TRIED], *named[:COMMONEST_TRIED], *shortest[:2]]
        mentions, best, most = self._mentions(members), "", -1.0
        for name in dict.fromkeys(names[n] for n in tried):
            share = np.mean(self._imply(mentions, name)).item()
            if share > most + WORTH_LESS_CLARITY:
                best, most = name, share
            if most >= ENOUGH:
                break
        return best, most

    def dissenters(self, members: NDArray[np.intp]) -> NDArray[np.intp]:
        """If no name fits a whole group, number its anchors that do not imply the best one."""
        name, share = self.name(members)
        if share >= MIN_SHARED:
            return members[:0]
        nearest = self.phrases.anchors.nearest
        anchors = np.unique(nearest[members])
        said = [self._said(n) for n in self.phrases.anchors.phrases[anchors]]
        own = nearest[[n for n in members if self.phrases.names[n] == name]]
        return np.setdiff1d(anchors[~np.array(self._imply(said, name))], own)

    def _said(self, phrase: int) -> str:
        return self.phrases.names[phrase] or self.phrases.texts[phrase]

    def _imply(self, premises: list[str], name: str) -> list[bool]:
        verdicts = iter(self.entails([(text, name) for text in premises if text != name]))
        return [text == name or next(verdicts) for text in premises]

    def _mentions(self, members: NDArray[np.intp]) -> list[str]:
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
            found.append(self._said(fullest))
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

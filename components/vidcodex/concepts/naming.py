"""CoDEX step 6: name a group by a statement that claims no more than its members share."""

import re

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


def name_group(
    phrases: Phrases,
    members: NDArray[np.intp],
    counts: NDArray[np.float64],
    *,
    uses: NDArray[np.float64],
    entails: Entails,
    taken: set[str],
) -> str:
    """Give the clearest name that the group's mentions imply, or else the most implied.

    Args:
        phrases: The corpus.
        members: The group's training phrases, commonest first.
        counts: [phrases], the training clips that hold each.
        uses: [explanations], the training clips that each explains.
        entails: Tells which phrases imply which names.
        taken: The names of other concepts.
    """
    named = np.array([n for n in members if phrases.names[n] and phrases.names[n] not in taken])
    if not len(named):
        return next(filter(None, (phrases.names[n] for n in members)), phrases.texts[members[0]])
    named = named[phrases.clarity[named] >= MIN_SHARE_OF_CLARITY * phrases.clarity[named].max()]
    clearest = by_clarity(phrases, named, counts)
    shortest = sorted(named[: 3 * COMMONEST_TRIED], key=lambda n: len(phrases.names[n].split()))
    tried = [*clearest[:CLEAREST_TRIED], *named[:COMMONEST_TRIED], *shortest[:2]]
    mentions, best, most = _mentions(phrases, members, uses), "", -1.0
    for name in dict.fromkeys(phrases.names[n] for n in tried):
        others = [(mention, name) for mention in mentions if mention != name]
        share = 1 - entails(others).count(False) / len(mentions)
        if share > most + WORTH_LESS_CLARITY:
            best, most = name, share
        if most >= ENOUGH:
            break
    return best


def by_clarity(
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


def _mentions(phrases: Phrases, members: NDArray[np.intp], uses: NDArray[np.float64]) -> list[str]:
    """Take explanations evenly from those that hold the group, and give what each says of it."""
    held = phrases.mentions[:, members].tocsr()
    weights = (uses * (held.sum(axis=1) > 0)).cumsum()
    marks = (np.arange(MENTIONS_READ) + 0.5) * weights[-1] / MENTIONS_READ
    found = []
    for row in np.searchsorted(weights, marks):
        own = members[held.indices[held.indptr[row] : held.indptr[row + 1]]]
        fullest = max(own, key=lambda n: (not phrases.is_general[n], len(phrases.names[n]), n))
        found.append(phrases.names[fullest] or phrases.texts[fullest])
    return found


def slug(name: str, taken: set[str]) -> str:
    base = "-".join(re.findall(r"[^\W_]+", name.lower())) or "concept"
    numbered = (f"{base}-{number}" for number in range(2, len(taken) + 3))
    return next(candidate for candidate in (base, *numbered) if candidate not in taken)

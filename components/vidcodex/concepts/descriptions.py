"""Descriptions: what a user says that one would see for each label. Each becomes a concept."""

from dataclasses import replace
from itertools import compress

import numpy as np

from vidcodex.concepts.curation import Descriptions
from vidcodex.concepts.entailment import Entails
from vidcodex.concepts.naming import slug
from vidcodex.concepts.vocabulary import Concept, Vocabulary
from vidcodex.concepts.words import content_stems
from vidcodex.data.annotations import CLIP_KEY

# A text's direction is taken from what all texts share. A few descriptions cannot tell what that
# is: they may all be of one label. So these are embedded beside them.
BACKGROUND = [
    *(
        f"someone is {doing}"
        for doing in "standing talking working eating playing driving reading sleeping".split()
    ),
    *(
        f"there is {thing}"
        for thing in (
            *("a room", "a street", "a field", "a machine", "an animal", "a vehicle"),
            *("a screen", "a table", "a crowd", "water", "food", "a building"),
        )
    ),
    *(f"something {does}" for does in ("moves", "falls", "turns", "is still")),
]


def with_descriptions(
    vocabulary: Vocabulary, descriptions: Descriptions, entails: Entails
) -> Vocabulary:
    """Add a concept for each description, unless one that people gave already says the same."""
    concepts, joined = list(vocabulary.concepts), _same_meanings(vocabulary, descriptions, entails)
    for text, labels in descriptions.items():
        if text in joined:
            own = concepts[joined[text]]
            phrases, labels = dict.fromkeys([*own.phrases, text]), sorted({*own.describes, *labels})
            concepts[joined[text]] = replace(own, phrases=list(phrases), describes=labels)
        else:
            name = slug(text, {*CLIP_KEY, *(concept.id for concept in concepts)})
            concepts.append(Concept(name, text, [text], 0, {}, 0, describes=labels))
    added = len(concepts) - len(vocabulary.concepts)
    mentions = np.pad(vocabulary.mentions, ((0, 0), (0, added)))
    return replace(vocabulary, concepts=concepts, mentions=mentions)


def _same_meanings(
    vocabulary: Vocabulary, descriptions: Descriptions, entails: Entails
) -> dict[str, int]:
    """Give each description the number of a concept whose name it implies, and is implied by."""
    number = {concept.name: k for k, concept in enumerate(vocabulary.concepts)}
    stems = {text: content_stems(text) for text in (*number, *descriptions)}
    pairs = [(text, name) for text in descriptions for name in number if stems[text] & stems[name]]
    pairs = list(compress(pairs, entails(pairs)))
    pairs = list(compress(pairs, entails([(name, text) for text, name in pairs])))
    pairs.sort(key=lambda pair: -len(stems[pair[0]] ^ stems[pair[1]]))  # The nearest comes last.
    return {text: number[name] for text, name in pairs}

"""The scope of negations and doubts: which words of an explanation state no fact."""

from typing import TYPE_CHECKING

from vidcodex.concepts.words import NEAR_MISSES, NEGATIONS, word

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

# What follows these words need not have happened: "caught before it hit the ground".
HYPOTHETICAL_MARKS = frozenset(["if", "unless", "whether", "before"])
HYPOTHETICAL_MODALS = frozenset(["would", "might", "should"])
HEDGES = frozenset(["maybe", "perhaps", "possibly"])
DOUBTING_VERBS = frozenset(["doubt", "deny", "wonder", "wish", "hope", "pretend", "suppose"])


def cues(doc: "Doc") -> list[list[int]]:
    """List, for each token, the positions of the words that negate or doubt it."""
    found: list[list[int]] = [[] for _ in doc]
    for cue in doc:
        for token in _scope(cue):
            if token.i != cue.i:
                found[token.i].append(cue.i)
    return found


def _scope(cue: "Token") -> list["Token"]:
    text, head = word(cue), cue.head
    if cue.dep_ == "mark" and text in HYPOTHETICAL_MARKS:
        return list(head.subtree)
    if text == "?":
        return list(cue.sent)
    if text in NEAR_MISSES or text in HEDGES or (cue.dep_ == "aux" and text in HYPOTHETICAL_MODALS):
        return _predicate(head)
    if cue.lemma_ in DOUBTING_VERBS:
        return [t for child in cue.children if child.dep_ == "ccomp" for t in child.subtree]
    if text not in NEGATIONS:
        return []
    if text == "without":
        return list(cue.subtree)
    if word(head) == "longer":
        return _predicate(head.head)
    negated = head if cue.dep_ in ("neg", "det", "advmod", "preconj") else cue
    if negated.dep_ in ("nsubj", "nsubjpass"):
        return [*negated.subtree, *_predicate(negated.head)]
    return _predicate(negated)


def _predicate(head: "Token") -> list["Token"]:
    """Take a word and what completes it, but not the separate statements that hang from it."""
    tokens = [head]
    joined_by_or = any(word(child) in ("or", "nor") for child in head.children)
    for child in head.rights:
        if child.dep_ == "conj" and joined_by_or:
            tokens += _predicate(child)
        elif child.dep_ not in ("conj", "advcl", "parataxis", "cc"):
            tokens += child.subtree
    return tokens

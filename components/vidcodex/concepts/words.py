"""The words of an explanation: one spelling for each, and which lie under a negation or a doubt."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

CONTRACTIONS = {"n't": "not", "nt": "not", "ca": "can", "wo": "will", "'re": "are", "'m": "am"}
NEGATIONS = frozenset("not no never nobody nothing none neither nor without".split())
NEAR_MISSES = frozenset("almost nearly hardly scarcely rarely seldom".split())
PRONOUNS = frozenset(
    "i you he she it we they him her them this that which who one something".split()
)
# What follows these words need not have happened: "caught before it hit the ground".
HYPOTHETICAL_MARKS = frozenset(["if", "unless", "whether", "before"])
HYPOTHETICAL_MODALS = frozenset(["would", "might", "should"])
HEDGES = frozenset(["maybe", "perhaps", "possibly"])
DOUBTING_VERBS = frozenset(["doubt", "deny", "wonder", "wish", "hope", "pretend", "suppose"])
COLOURS = frozenset("red orange yellow green blue purple pink brown black white grey gray".split())
FUNCTION_WORDS = frozenset(
    "a an the is are was were be been being has have had do does did doing it its this that there "
    "their his her he she they them and or of to in on at with by for from as so some someone near "
    "something".split()
)
STEM_LETTERS = 4


def content_stems(text: str) -> set[str]:
    """Give rough stems, by which to tell texts that are worded alike."""
    words = set(re.findall(r"[^\W_]+", text.lower())) - FUNCTION_WORDS
    stems = (re.sub(r"(?<=...)(ing|ed|es|e|s)$", "", word) for word in words)
    return {re.sub(r"(.)\1$", r"\1", stem)[:STEM_LETTERS] for stem in stems}


def word(token: Token) -> str:
    """Give the token in lower case, with contractions such as "n't" written out."""
    text = token.lower_.replace("’", "'")
    return CONTRACTIONS.get(text, text)


def is_word(token: Token) -> bool:
    return not (token.is_punct or token.is_space)


def join_words(words: list[str]) -> str:
    return " ".join(words).replace(" 's", "'s")


def text_of(tokens: list[Token]) -> str:
    return join_words([word(token) for token in tokens if is_word(token)])


def as_phrase(typed: str) -> str:
    """Spell what a user typed as a phrase is spelled: "Didn't swing." gives "did not swing"."""
    text = re.sub(r"(n't|'re|'m)\b|(?<=\bcan)not\b", r" \g<0>", typed.lower().replace("’", "'"))
    return join_words([CONTRACTIONS.get(w, w) for w in re.findall(r"'?\w+(?:['./:]\w+)*", text)])


def cues(doc: Doc) -> list[list[int]]:
    """List, for each token, the positions of the words that negate or doubt it."""
    found: list[list[int]] = [[] for _ in doc]
    for cue in doc:
        for token in _scope(cue):
            if token.i != cue.i:
                found[token.i].append(cue.i)
    return found


def _scope(cue: Token) -> list[Token]:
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


def _predicate(head: Token) -> list[Token]:
    """Take a word and what completes it, but not the separate statements that hang from it."""
    tokens = [head]
    joined_by_or = any(word(child) in ("or", "nor") for child in head.children)
    for child in head.rights:
        if child.dep_ == "conj" and joined_by_or:
            tokens += _predicate(child)
        elif child.dep_ not in ("conj", "advcl", "parataxis", "cc"):
            tokens += child.subtree
    return tokens

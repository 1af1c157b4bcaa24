"""CoDEX step 2: take short statements from an explanation.

Each clause gives its core, and the core with each prepositional phrase. So "the batter hit the ball
into the stands" also gives "the batter hit the ball".
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

from vidcodex.concepts.clauses import VERBS, Clause, Tokens, clauses, short_parts
from vidcodex.concepts.words import NEGATIONS, PRONOUNS, cues, is_word, text_of, word

if TYPE_CHECKING:
    from spacy.tokens import Doc

MAX_WORDS = 12
SUBSTANCE = frozenset("NOUN VERB ADJ".split())
CONTENT = frozenset("NOUN PROPN VERB ADJ ADV NUM ADP".split())
FINITE = frozenset("VBD VBP VBZ MD".split())
NEED_AN_OBJECT = frozenset("in on at to for with from into by".split())
DISAGREEMENTS = (("NN", "VBP"), ("NNS", "VBZ"))  # "A man are", "men is".


@dataclass(frozen=True, slots=True)
class Statement:
    text: str
    predicate: str  # All but the subject.
    focus: str  # The part that carries the news: the extension, or else the predicate.
    whole: bool = True  # Nothing was cut from its end.
    sound: bool = True  # It makes sense wherever it is found. "The ball went" does not.
    clarity: float = 1.0  # How well it would serve as a name.


def extract_statements(doc: "Doc") -> list[Statement]:
    """Give what the explanation asserts, in lower case and without punctuation."""
    doubts = cues(doc)
    statements, used = [], set[int]()

    def take(clause: Clause) -> None:
        for extension in ([], *clause.extensions):
            tokens = clause.subject + clause.predicate + extension
            held = {token.i for token in tokens}
            asserted = all(cue in held for token in tokens for cue in doubts[token.i])
            if asserted and len(tokens) <= MAX_WORDS and _says_something(tokens):
                statements.append(_statement(clause, extension))
                used.update(held)

    for clause in clauses(doc):
        take(clause)
    # The parser stumbles on notes such as "batter swings and misses", so take those as they stand.
    for part in short_parts(doc):
        if any(t.pos_ in SUBSTANCE and t.i not in used for t in part):
            take(Clause([], part, [], has_object=False))
    # A sentence of one word is a note too: "Smoke."
    for words in ([token for token in sentence if is_word(token)] for sentence in doc.sents):
        if len(words) == 1 and words[0].pos_ in {*SUBSTANCE, "PROPN"} and not doubts[words[0].i]:
            statements.append(_statement(Clause([], words, [], has_object=False), []))
    return statements


def extract_by_paper_rules(doc: "Doc") -> list[Statement]:
    """Give each constituent that Table 1 of the paper admits. Subtrees stand for constituents."""
    constituents = ([t for t in head.subtree if not t.is_punct] for head in doc)
    return [
        Statement(text_of(tokens), predicate=text_of(tokens), focus=text_of(tokens))
        for tokens in constituents
        if any(_included(tokens)) and not any(token.pos_ == "SCONJ" for token in tokens)
    ]


def _included(tokens: Tokens) -> Iterator[bool]:
    for index, token in enumerate(tokens):
        if token.pos_ in ("NOUN", "PROPN", "PRON"):
            rest = tokens[index + 1 :]
            yield len(rest) > 1 and rest[0].pos_ == "AUX" and rest[0].lemma_ == "be"
            for optional in ("AUX", "PART"):
                rest = rest[1:] if rest and rest[0].pos_ == optional else rest
            yield bool(rest) and rest[0].pos_ == "VERB"


def _statement(clause: Clause, extension: Tokens) -> Statement:
    tokens = clause.subject + clause.predicate + extension
    # "It did not land in the field" does not imply "it did not land".
    negated = any(word(token) in NEGATIONS for token in clause.predicate)
    sound = bool(clause.subject) and (bool(extension) or (clause.has_object and not negated))
    return Statement(
        text=text_of(tokens),
        predicate=text_of(clause.predicate + extension),
        focus=text_of(extension or clause.predicate),
        whole=bool(extension) or not clause.extensions,
        sound=sound,
        clarity=_clarity(clause.subject, tokens),
    )


def _clarity(subject: Tokens, tokens: Tokens) -> float:
    """Favour a full, grammatical sentence that names what it speaks of."""
    finite = next((token for token in tokens if token.tag_ in FINITE), None)
    number = next((token.tag_ for token in subject if token.dep_.startswith("nsubj")), "")
    flaws = [
        (not subject, 0.2 if finite is None else 0.005),  # "Are fighting each other".
        (
            any(a.lemma_ == "be" and b.tag_ in ("VB", "VBP", "VBZ") for a, b in pairwise(tokens)),
            0.01,
        ),
        (finite is None, 0.15),
        (finite is not None and (number, finite.tag_) in DISAGREEMENTS, 0.1),
        (any(word(token) in PRONOUNS for token in subject), 0.02),
        (any(word(token) in PRONOUNS for token in tokens[len(subject) :]), 0.2),
        (word(tokens[-1]) in NEED_AN_OBJECT, 0.05),
        (number == "NN" and subject[0].pos_ == "NOUN", 0.2),  # "Batter swung".
    ]
    return math.prod(factor for present, factor in flaws if present)


def _says_something(tokens: Tokens) -> bool:
    """Refuse "there is", "the ball was" and "a man"."""
    last = tokens[-1]
    dangling = last.pos_ in ("AUX", "DET", "PART", "CCONJ", "SCONJ") or word(last) == "of"
    has_verb = any(token.pos_ in VERBS for token in tokens)
    content = sum(t.pos_ in CONTENT and t.lemma_ not in ("be", "have") for t in tokens)
    return content >= (1 if has_verb and len(tokens) > 1 else 2) and not dangling

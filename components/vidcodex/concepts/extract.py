"""CoDEX step 2: take short statements from an explanation.

Each clause gives its core, and the core with each prepositional phrase. So "the batter hit the ball
into the stands" also gives "the batter hit the ball".
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING

from vidcodex.concepts.clauses import FINITE, VERBS, Clause, Tokens, captions, clauses, short_parts
from vidcodex.concepts.generalise import generalisations
from vidcodex.concepts.kinds import is_countable
from vidcodex.concepts.people import PEOPLE
from vidcodex.concepts.sentences import (
    Sentence,
    is_bare_object,
    only_describes_clothing,
    sentence_of,
)
from vidcodex.concepts.words import NEGATIONS, PRONOUNS, content_stems, cues, is_word, text_of, word

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

MAX_WORDS = 12
SUBSTANCE = frozenset("NOUN VERB ADJ".split())
CONTENT = frozenset("NOUN PROPN VERB ADJ ADV NUM ADP".split())
NEED_AN_OBJECT = frozenset("in on at to for with from into by".split())
NEED_A_PLACE = frozenset(["put", "place"])
DISAGREEMENTS = (("NN", "VBP"), ("NNS", "VBZ"))  # "A man are", "men is".
# With past participles, these tell a state that a thing is in, and not what kind of thing it is.
STATES = frozenset(
    "open shut full empty wet dry clean dirty rusty loose tight crooked flat hot cold raw ripe "
    "rotten dark blank idle stationary motionless upright intact absent missing moving spinning "
    "rotating leaking burning smoking flashing overflowing dripping boiling".split()
)


@dataclass(frozen=True, slots=True)
class Statement:
    text: str
    predicate: str  # All but the subject.
    focus: str  # The part that carries the news: the extension, or else the predicate.
    whole: bool = True  # Nothing was cut from its end.
    sound: bool = True  # It makes sense wherever it is found. "The ball went" does not.
    clarity: float = 1.0  # How well it would serve as a name.
    is_finite: bool = True
    verb: str = ""
    position: float = 0.5  # How far through the explanation its verb comes.
    is_clothing: bool = False  # It says only what someone wears.
    # From these two, rewording makes further statements, and fills in the last three.
    sentence: Sentence | None = None
    general: tuple[Sentence, ...] = ()
    name: str = ""  # As a full sentence, if it can be one.
    same_as: str = ""  # Its plain wording, if it is not that itself.
    is_general: bool = False


def extract_statements(doc: Doc) -> list[Statement]:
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
                used.update(held, (token.i for token in clause.attire))

    found = [*clauses(doc), *captions(doc)]
    subjects = {token for clause in found for token in clause.subject}
    for clause in found:
        # The "man in black" who is clapping is no statement of his own.
        if clause.subject or subjects.isdisjoint(clause.predicate):
            take(clause)
    # The parser stumbles on notes such as "batter swings and misses", so take those as they stand.
    for part in short_parts(doc):
        if any(t.pos_ in SUBSTANCE and t.i not in used for t in part):
            take(Clause([], part, [], has_object=False))
    # A sentence of one word is a note too: "Smoke."
    for words in ([token for token in sentence if is_word(token)] for sentence in doc.sents):
        if len(words) == 1 and words[0].pos_ in {*SUBSTANCE, "PROPN"} and not doubts[words[0].i]:
            statements.append(_statement(Clause([], words, [], has_object=False), []))
    states = [_state(token) for token in doc if _is_state(token) and not doubts[token.i]]
    if len(states) == 1:  # "At an open valve" says no more than that the valve is open.
        statements = [
            replace(s, sentence=states[0].sentence, general=(), clarity=states[0].clarity)
            if not s.is_finite and content_stems(s.text) <= content_stems(states[0].text)
            else s
            for s in statements
        ]
    return statements + states


def _is_state(token: Token) -> bool:
    noun = token.head
    describes = token.dep_ == "amod" and noun.pos_ == "NOUN" and word(noun) not in PEOPLE
    is_compound = token.i and token.nbor(-1).text == "-"  # "A well-known song".
    return describes and not is_compound and (token.tag_ == "VBN" or word(token) in STATES)


def _state(adjective: Token) -> Statement:
    """From "a slowly moving belt", give "the belt is moving"."""
    noun = adjective.head
    subject = f"the {text_of([*(t for t in noun.lefts if t.dep_ == 'compound'), noun])}"
    degree = [t for t in adjective.lefts if word(t) in ("half", "partly", "partially", "barely")]
    predicate = f"{'are' if noun.tag_ == 'NNS' else 'is'} {text_of([*degree, adjective])}"
    sentence = Sentence(subject, predicate)
    return Statement(f"{subject} {predicate}", predicate, predicate, clarity=0.5, sentence=sentence)


def extract_by_paper_rules(doc: Doc) -> list[Statement]:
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
    sentence = sentence_of(clause, extension)
    return Statement(
        text=text_of(tokens),
        predicate=text_of(clause.predicate + extension),
        focus=text_of(extension or clause.predicate),
        whole=bool(extension) or not clause.extensions,
        sound=sound,
        clarity=_clarity(clause.subject, tokens, sentence),
        verb=next((word(token) for token in clause.predicate if token.pos_ == "VERB"), ""),
        position=clause.predicate[0].i / len(tokens[0].doc),
        is_finite=any(token.tag_ in FINITE for token in tokens),
        is_clothing=only_describes_clothing(tokens),
        sentence=sentence,
        general=tuple(sentence_of(clause, extension, swaps) for swaps in generalisations(tokens)),
    )


def _clarity(subject: Tokens, tokens: Tokens, sentence: Sentence) -> float:
    """Favour a full, grammatical sentence that names what it speaks of."""
    finite = next((token for token in tokens if token.tag_ in FINITE), None)
    number = next((token.tag_ for token in subject if token.dep_.startswith("nsubj")), "")
    flaws = [
        (not subject, 0.03 if finite is None else 0.005),  # "Are fighting each other".
        (
            any(a.lemma_ == "be" and b.tag_ in ("VB", "VBP", "VBZ") for a, b in pairwise(tokens)),
            0.01,
        ),
        (finite is None, 0.7 if sentence.predicate.startswith(("is ", "are ")) else 0.15),
        (finite is not None and (number, finite.tag_) in DISAGREEMENTS, 0.1),
        (finite is not None and (number, word(finite)) == ("NN", "were"), 0.1),
        (any(word(token) in PRONOUNS for token in subject), 0.02),
        (any(token.dep_ in ("nsubj", "dep") for token in tokens[len(subject) :]), 0.2),
        (any(word(t) in PRONOUNS and t.tag_ != "PRP$" for t in tokens[len(subject) :]), 0.2),
        (word(tokens[-1]) in NEED_AN_OBJECT, 0.05),
        (tokens[-1].dep_ == "dobj" and tokens[-1].head.lemma_ in NEED_A_PLACE, 0.05),
        (any(is_bare_object(t) and not is_countable(word(t)) for t in tokens), 0.2),
    ]
    return math.prod(factor for present, factor in flaws if present)


def _says_something(tokens: Tokens) -> bool:
    """Refuse "there is", "the ball was" and "a man"."""
    last = tokens[-1]
    dangling = last.pos_ in ("AUX", "DET", "PART", "CCONJ", "SCONJ") or word(last) == "of"
    has_verb = any(token.pos_ in VERBS for token in tokens)
    content = sum(t.pos_ in CONTENT and t.lemma_ not in ("be", "have") for t in tokens)
    content += word(tokens[0]) == "no" and last.pos_ == "NOUN"  # "No helmet".
    return content >= (1 if has_verb and len(tokens) > 1 else 2) and not dangling

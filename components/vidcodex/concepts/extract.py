"""CoDEX step 2: take short statements from the dependency tree of an explanation.

Each clause gives its core (subject, verb and objects), and the core with each prepositional phrase.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from vidcodex.concepts.assertion import NEGATIONS, cues, word

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

MAX_WORDS = 12
CLAUSES = frozenset(["ROOT", "conj", "advcl", "ccomp", "relcl", "acl", "parataxis", "dep"])
SUBJECTS = frozenset(["nsubj", "nsubjpass", "expl"])
AUXILIARIES = frozenset(["aux", "auxpass", "neg"])
OBJECTS = frozenset(["dobj", "dative", "attr", "acomp", "oprd"])
PREPOSITIONS = frozenset(["prep", "agent"])
MODIFIERS = frozenset(["det", "compound", "amod", "poss", "case", "nummod", "nmod", "neg"])
RELATIVE_PRONOUNS = frozenset(["which", "that", "who"])
# Adverbs that link sentences or add stress, and describe nothing.
FILLERS = frozenset(
    "then so also just therefore thus however additionally really very actually clearly "
    "when where how why still instead even again now finally simply".split()
)
CONTENT = frozenset(["NOUN", "PROPN", "VERB", "ADJ", "ADV", "NUM", "ADP"])


def extract_phrases(doc: "Doc") -> set[str]:
    """Give the statements that the explanation makes, in lower case and without punctuation."""
    doubts = cues(doc)
    phrases = set()
    for head in doc:
        for tokens in _statements(head):
            held = {token.i for token in tokens}
            asserted = all(cue in held for token in tokens for cue in doubts[token.i])
            words = [word(token) for token in tokens if is_word(token)]
            if asserted and len(words) <= MAX_WORDS and _says_something(tokens):
                phrases.add(join_words(words))
    return phrases


def is_word(token: "Token") -> bool:
    return not (token.is_punct or token.is_space)


def join_words(words: list[str]) -> str:
    return " ".join(words).replace(" 's", "'s")


def _statements(head: "Token") -> Iterator[list["Token"]]:
    if head.dep_ in CLAUSES and head.pos_ in ("VERB", "AUX"):
        subject = _subject(head)
        if not subject and head.dep_ not in ("ROOT", "conj"):
            return
        core, extensions = _verb_phrase(head)
        start = subject + _shared_auxiliaries(head) + core
    elif head.dep_ == "ROOT" and not any(child.dep_ == "acl" for child in head.children):
        # A fragment with no verb: "a crack in the cap", "outside the zone".
        start, extensions = _complement(head), _extensions(head)
    else:
        return
    yield start
    for extension in extensions:
        yield start + extension


def _subject(verb: "Token") -> list["Token"]:
    own = next((child for child in verb.children if child.dep_ in SUBJECTS), None)
    modifies_noun = verb.dep_ in ("relcl", "acl") and verb.head.pos_ in ("NOUN", "PROPN", "PRON")
    if modifies_noun and (own is None or word(own) in RELATIVE_PRONOUNS):
        return _noun_phrase(verb.head)
    if own is not None:
        return _noun_phrase(own)
    return _subject(verb.head) if verb.dep_ == "conj" else []


def _shared_auxiliaries(verb: "Token") -> list["Token"]:
    """In "was hit and caught" or "did not swing or move", the second verb shares the first's."""
    stands_alone = any(child.dep_ in SUBJECTS | AUXILIARIES for child in verb.children)
    if verb.dep_ != "conj" or stands_alone:
        return []
    first = verb.head
    shared = _shared_auxiliaries(first) + [c for c in first.lefts if c.dep_ in AUXILIARIES]
    passive = verb.tag_ == "VBD" and any(token.dep_ == "auxpass" for token in shared)
    negated = any(word(token) in NEGATIONS for token in shared)
    contrasted = negated and not any(word(child) in ("or", "nor") for child in first.children)
    has_object = any(child.dep_ == "dobj" for child in verb.children)
    same_form = verb.tag_ == first.tag_ or (passive and not has_object)
    return shared if same_form and not contrasted else []


def _verb_phrase(verb: "Token") -> tuple[list["Token"], list[list["Token"]]]:
    """Give the verb with what it cannot do without, and the phrases that may extend it."""
    core, extensions = [verb], _extensions(verb)
    for child in verb.children:
        if child.dep_ in AUXILIARIES or child.dep_ == "prt":
            core.append(child)
        elif child.dep_ in OBJECTS and word(child) not in RELATIVE_PRONOUNS:
            core += _complement(child)
            extensions += _extensions(child)
        elif child.dep_ == "xcomp" and child.i > verb.i:
            inner_core, inner_extensions = _verb_phrase(child)
            core += inner_core
            extensions += inner_extensions
        elif child.dep_ == "advmod" and child.i > verb.i and word(child) not in FILLERS:
            core += _complement(child)
            extensions += _extensions(child)
    return sorted(core, key=lambda token: token.i), extensions


def _extensions(head: "Token") -> list[list["Token"]]:
    """Give each prepositional phrase on `head`. One that lacks its object says nothing."""
    prepositions = [c for c in head.rights if c.dep_ in PREPOSITIONS and not _is_of(c)]
    return [phrase for phrase in map(_complement, prepositions) if len(phrase) > 1]


def _complement(head: "Token") -> list["Token"]:
    """Give a noun, adjective, adverb or preposition with the words that complete it."""
    tokens = _noun_phrase(head)
    for child in head.children:
        chained = head.pos_ == "ADP" and child.dep_ == "prep" and not _is_of(child)
        degree = child.dep_ == "advmod" and child.i < head.i and word(child) not in FILLERS
        if child.dep_ == "pobj" or chained or degree:
            tokens += _complement(child)
        elif child.dep_ == "pcomp":
            is_verb = child.pos_ in ("VERB", "AUX")
            tokens += _subject(child) + _verb_phrase(child)[0] if is_verb else _complement(child)
    return sorted(tokens, key=lambda token: token.i)


def _noun_phrase(head: "Token") -> list["Token"]:
    tokens = [head]
    for child in head.children:
        if child.dep_ in MODIFIERS:
            tokens += _noun_phrase(child)
        elif _is_of(child):
            tokens += _complement(child)
    return sorted(tokens, key=lambda token: token.i)


def _is_of(token: "Token") -> bool:
    """ "Of" belongs to the word before it: "a group of people", "out of the zone"."""
    return token.dep_ == "prep" and word(token) == "of"


def _says_something(tokens: list["Token"]) -> bool:
    """Refuse "there is", "the ball was" and "a man"."""
    last = tokens[-1]
    dangling = last.pos_ in ("AUX", "DET", "PART", "CCONJ", "SCONJ") or word(last) == "of"
    has_verb = any(token.pos_ in ("VERB", "AUX") for token in tokens)
    exists = any(token.dep_ == "expl" for token in tokens)
    content = sum(token.pos_ in CONTENT or word(token) in NEGATIONS for token in tokens)
    enough = content >= (1 if has_verb and not exists and len(tokens) > 1 else 2)
    return enough and not dangling

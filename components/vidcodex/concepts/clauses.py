"""Take clauses apart in the dependency tree: subject, verb, objects, and what may extend them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import TYPE_CHECKING

from vidcodex.concepts.kinds import is_animal
from vidcodex.concepts.people import LOOKS, PEOPLE, is_garment
from vidcodex.concepts.words import COLOURS, HEDGES, HYPOTHETICAL_MARKS, NEGATIONS, is_word, word

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

Tokens = list["Token"]

MAX_WORDS_AS_TYPED = 7
CLAUSES = frozenset("ROOT conj advcl ccomp relcl acl parataxis dep".split())
SUBJECTS = frozenset("nsubj nsubjpass expl".split())
AUXILIARIES = frozenset("aux auxpass neg".split())
OBJECTS = frozenset("dobj dative attr acomp oprd".split())
PREPOSITIONS = frozenset("prep agent".split())
MODIFIERS = frozenset("det compound amod poss case nummod nmod neg prt".split())
VERBS, NOUNS = ("VERB", "AUX"), ("NOUN", "PROPN", "PRON")
FINITE = frozenset("VBD VBP VBZ MD".split())
PLACES = frozenset("in on at inside behind near beside with".split())
NOT_ACTIONS = frozenset(
    "wearing clothing thing something anything nothing king ring string spring wing ceiling "
    "morning evening during".split()
)
RELATIVE_PRONOUNS = frozenset("which that who".split())
# Adverbs that link sentences or add stress, and describe nothing.
FILLERS = frozenset(
    "then so also just therefore thus however additionally really very actually clearly when where "
    "how why still instead even again now finally simply anyway indeed likely only "
    "definitely obviously certainly probably".split()
)
OPINIONS = frozenset("think believe guess feel suppose reckon see know say tell".split())


@dataclass(frozen=True)
class Clause:
    subject: Tokens
    predicate: Tokens  # The verb with what it cannot do without, or a fragment that has no verb.
    extensions: list[Tokens]  # Each may follow the predicate.
    has_object: bool
    attire: Tokens = field(default_factory=list)  # What the subject is said to wear.


def clauses(doc: Doc) -> Iterator[Clause]:
    for head in doc:
        if head.dep_ in CLAUSES and head.pos_ in VERBS:
            subject = _subject(head)
            continues = head.dep_ == "conj" and head.head.dep_ in CLAUSES
            if (subject or head.dep_ == "ROOT" or continues) and not is_opinion(head):
                yield from _predicates(head, subject)
        elif head.dep_ == "ROOT" and not any(child.dep_ == "acl" for child in head.children):
            for fragment in (head, *_conjuncts(head)):  # "A crack in the cap", "low and away".
                tokens = _complement(fragment)
                if not any(token.text == "," for token in doc[tokens[0].i : tokens[-1].i]):
                    yield Clause([], tokens, _extensions(fragment), has_object=False)


def captions(doc: Doc) -> Iterator[Clause]:
    """Read "man in blue shorts shooting bow" by its words, where the parser finds no such verb."""
    for sentence in doc.sents:
        tokens = [token for token in sentence if is_word(token)]
        words = [word(token) for token in tokens]
        who = next((n for n, w in enumerate(words) if w not in LOOKS - PEOPLE | {"a", "the"}), 0)
        acts = (n for n, w in enumerate(words) if w.endswith("ing") and w not in NOT_ACTIONS)
        if (at := next(acts, 0)) <= who or words[who] not in PEOPLE:
            continue
        subject, attire, verb = tokens[: who + 1], tokens[who + 1 : at], tokens[at]
        is_found = verb.dep_ in CLAUSES and verb.pos_ in VERBS and tokens[who] in _subject(verb)
        if is_found or (attire and not _is_attire(attire)):
            continue
        breaks = (t for t in tokens[at + 1 : -1] if t.pos_ in ("ADP", "CCONJ", "SCONJ", "PART"))
        end = next((tokens.index(t) for t in breaks if t.dep_ != "prt"), len(tokens))
        rest = [tokens[end:]] if tokens[end:] and tokens[end].pos_ == "ADP" else []
        yield Clause(subject, tokens[at:end], rest, has_object=end > at + 1, attire=attire)


def _is_attire(tokens: Tokens) -> bool:
    words = [word(token) for token in tokens if is_word(token)]
    is_worn = is_garment(words[-1]) or words[-1] in COLOURS
    return is_worn and words[0] in ("in", "with", "without", "wearing", "dressed")


def _attire(subject: Tokens) -> Tokens:
    phrases = (list(right.subtree) for noun in subject[-1:] for right in noun.rights)
    return next(
        (tokens for tokens in phrases if any(map(is_word, tokens)) and _is_attire(tokens)), []
    )


def short_parts(doc: Doc) -> Iterator[Tokens]:
    """Give the short stretches between punctuation marks, but for guesses and opinions."""
    for _, run in groupby(doc, key=lambda token: token.is_punct and token.text != "-"):
        part = [token for token in run if is_word(token) and word(token) not in FILLERS]
        hedged = any(word(token) in HEDGES for token in part)
        conditional = bool(part) and word(part[0]) in HYPOTHETICAL_MARKS
        if len(part) <= MAX_WORDS_AS_TYPED and not (
            hedged or conditional or any(map(is_opinion, part))
        ):
            yield part


def is_opinion(verb: Token) -> bool:
    """Tell the verbs of "I think" and "it looks like", which are about the annotator."""
    subject = [word(child) for child in verb.children if child.dep_ in SUBJECTS]
    seems = verb.lemma_ in ("look", "seem", "appear") and not _objects(verb)
    return (subject in (["i"], ["we"]) and verb.lemma_ in OPINIONS and not _objects(verb)) or (
        subject == ["it"] and seems
    )


def _subject(verb: Token) -> Tokens:
    """Find the subject, across "and", and in place of "which"."""
    own = next((child for child in verb.children if child.dep_ in SUBJECTS), None)
    modifies_noun = verb.dep_ in ("relcl", "acl") and verb.head.pos_ in NOUNS
    if modifies_noun and (own is None or word(own) in RELATIVE_PRONOUNS):
        return _noun_phrase(_antecedent(verb))
    if own is not None:  # With "a man and a woman", both.
        joined = (c for noun in (own, *_conjuncts(own)) for c in noun.children if c.dep_ == "cc")
        nouns = (token for noun in (own, *_conjuncts(own)) for token in _noun_phrase(noun))
        return _in_order([*nouns, *joined])
    return _subject(verb.head) if verb.dep_ == "conj" else []


def _antecedent(verb: Token) -> Token:
    """In "hit a ball into the air, which was caught", give the ball. The parser says the air."""
    noun = verb.head
    if noun.dep_ == "pobj" and verb.dep_ == "relcl" and _is_passive(list(verb.children)):
        siblings = noun.head.head.children
        return next((token for token in siblings if token.dep_ in ("dobj", "nsubjpass")), noun)
    return _doer(verb) or noun


def _doer(verb: Token) -> Token | None:
    """In "a man seated in a chair playing a guitar", give the man. The parser says the chair."""
    noun = verb.head
    acts = bool(_objects(verb)) or is_garment(word(noun)) or word(noun) in COLOURS
    is_setting = (noun.dep_ == "pobj" and word(noun.head) in PLACES) or is_garment(word(noun))
    is_setting |= word(verb) == "using"  # "Hitting a ball using a bat".
    can_act = word(noun) in PEOPLE or is_animal(noun.lemma_.lower())
    if verb.tag_ != "VBG" or not acts or not is_setting or can_act:
        return None
    for above in noun.ancestors:
        if own := next((child for child in above.children if child.dep_ in SUBJECTS), None):
            return own if own.dep_ != "expl" else next(iter(_objects(above)), None)
        if above.pos_ in NOUNS and (above.dep_ == "ROOT" or word(above) in PEOPLE):
            return above
    return None


def _predicates(verb: Token, subject: Tokens) -> Iterator[Clause]:
    """Give the clause, and again for each second object: "is bent and rusty" is two."""
    objects = _objects(verb)
    variants = [objects]
    if objects:
        variants += [[*objects[:-1], other] for other in _conjuncts(objects[-1])]
    for variant in variants:
        core, extensions = _verb_phrase(verb, variant)
        has_object = any(token.i > verb.i for token in core) or _is_passive(core)
        yield Clause(
            subject, _shared_auxiliaries(verb) + core, extensions, has_object, _attire(subject)
        )


def _objects(verb: Token) -> Tokens:
    return [child for child in verb.rights if child.dep_ in OBJECTS]


def _conjuncts(head: Token) -> Tokens:
    return [other for other in head.conjuncts if other.i > head.i and other.pos_ not in VERBS]


def _is_passive(tokens: Tokens) -> bool:
    return any(token.dep_ == "auxpass" for token in tokens)


def _shared_auxiliaries(verb: Token) -> Tokens:
    """In "was hit and caught" or "did not swing or move", the second verb shares the first's."""
    stands_alone = any(child.dep_ in SUBJECTS | AUXILIARIES for child in verb.children)
    if verb.dep_ != "conj" or stands_alone:
        return []
    first = verb.head
    shared = _shared_auxiliaries(first) + [c for c in first.lefts if c.dep_ in AUXILIARIES]
    negated = any(word(token) in NEGATIONS for token in shared)
    contrasted = negated and not any(word(child) in ("or", "nor") for child in first.children)
    participle = verb.tag_ == "VBD" and _is_passive(shared) and not _objects(verb)
    return shared if (verb.tag_ == first.tag_ or participle) and not contrasted else []


def _verb_phrase(verb: Token, objects: Tokens) -> tuple[Tokens, list[Tokens]]:
    core, extensions = [verb], _extensions(verb)
    opening = max((c.i for c in verb.lefts if c.dep_ in SUBJECTS), default=verb.i - 2)
    adverbs = [
        child
        for child in verb.children
        if child.dep_ == "advmod" and child.i > opening and word(child) not in FILLERS | HEDGES
    ]
    for part in objects + adverbs:
        core += _complement(part)
        extensions += _extensions(part)
    for child in verb.children:
        is_how_to = word(child) == "how" and verb.dep_ == "xcomp"
        if child.dep_ in AUXILIARIES or child.dep_ == "prt" or is_how_to:
            core.append(child)
        elif child.dep_ in ("xcomp", "ccomp") and child.i > verb.i:  # "Failed to stop".
            inner_core, inner_extensions = _verb_phrase(child, _objects(child))
            is_verb = child.pos_ in VERBS
            core += _own_subject(child) + (inner_core if is_verb else _complement(child))
            extensions += inner_extensions
    return _in_order(core), extensions


def _own_subject(verb: Token) -> Tokens:
    return [t for child in verb.children if child.dep_ in SUBJECTS for t in _noun_phrase(child)]


def _extensions(head: Token) -> list[Tokens]:
    """Give each prepositional phrase on `head`, alone and with each one on its own object."""
    found = []
    for first in (c for c in head.rights if c.dep_ in PREPOSITIONS and not _is_of(c)):
        for preposition in (first, *_conjuncts(first)):
            if len(phrase := _complement(preposition)) > 1:
                nouns = [child for child in preposition.rights if child.dep_ == "pobj"]
                found += [phrase, *(phrase + more for noun in nouns for more in _extensions(noun))]
    return found


def _complement(head: Token) -> Tokens:
    """Give a noun, adjective, adverb or preposition with the words that complete it."""
    tokens = _noun_phrase(head)
    for child in head.children:
        chained = head.pos_ == "ADP" and child.dep_ == "prep"
        degree = child.dep_ == "advmod" and child.i < head.i and word(child) not in FILLERS
        # "Without the batter swinging", "about to hit".
        if child.dep_ in ("pcomp", "xcomp") and child.pos_ in VERBS:
            tokens += _own_subject(child) + _verb_phrase(child, _objects(child))[0]
        elif child.dep_ in ("pobj", "pcomp") or chained or degree:
            tokens += _complement(child)
    return _in_order(tokens)


def _noun_phrase(head: Token) -> Tokens:
    tokens = [head]
    for child in head.children:
        if child.dep_ in MODIFIERS:
            tokens += _noun_phrase(child)
        elif _is_of(child):
            tokens += _complement(child)
    return _in_order(tokens)


def _is_of(token: Token) -> bool:
    """Tell an "of", which belongs to the word before it: "a group of people", "out of reach"."""
    return token.dep_ == "prep" and word(token) == "of"


def _in_order(tokens: Iterable[Token]) -> Tokens:
    return sorted(set(tokens), key=lambda token: token.i)

"""Write a clause as a full sentence, with its people and their clothing marked.

"Man in black kicking ball" gives "{man} [in black] is kicking ball". See people.py for the marks.
"""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from vidcodex.concepts.clauses import FINITE, VERBS, Clause, Tokens
from vidcodex.concepts.kinds import is_countable
from vidcodex.concepts.people import (
    AGES,
    LOOKS,
    PEOPLE,
    PLURALS,
    PRONOUNS,
    SEXES,
    is_garment,
    with_right_articles,
)
from vidcodex.concepts.words import COLOURS, NEGATIONS, is_word, word

if TYPE_CHECKING:
    from spacy.tokens import Token

NOMINALS = ("NOUN", "PROPN")
WEARING = frozenset("be have wear dress".split())
SAME_IN_THE_PAST = frozenset("hit cut put let set shut split spread hurt burst read".split())
UNCOUNTED = frozenset(
    "smoke steam fire water oil fuel gas dust dirt rust debris damage blood foam ice snow rain fog "
    "traffic music food liquid paint glue footage gameplay contact movement motion".split()
)


class Sentence(NamedTuple):
    """A fragment has no subject. Its `lead` makes a statement of it, unless that is None."""

    subject: str
    predicate: str
    extension: str = ""
    lead: str | None = ""


def sentence_of(clause: Clause, extension: Tokens, swaps: Mapping[int, str] = {}) -> Sentence:
    """`swaps` gives other words for some tokens."""
    subject, predicate = clause.subject, clause.predicate
    if not subject:
        subject, predicate = _divided(predicate)
    rest, added = _marked(predicate, swaps), _marked(extension, swaps)
    if not subject:
        return Sentence("", rest, added, _lead(predicate))
    who = _marked(subject, swaps, is_subject=True)
    if subject[0].tag_ in ("NN", "JJ") and subject[-1].tag_ == "NN" and who[0] != "{":
        is_bare = subject[-1].i not in swaps and word(subject[-1]) not in UNCOUNTED
        who = "the " * is_bare + who
    if clause.attire:
        who += f" [{_plain(clause.attire)}]"
    verb = next((token for token in predicate if token.pos_ in VERBS), predicate[0])
    goes_on = re.search("[aeiouy].*ing$", word(verb))  # Not "swing".
    is_state = verb.tag_ == "JJ" or (verb.dep_ == "acl" and word(verb).endswith(("ed", "en")))
    if verb.tag_ not in FINITE and (goes_on or is_state):
        rest = f"{'am' if who == 'i' else 'are' if _is_plural(subject) else 'is'} {rest}"
    elif _is_uninflected(predicate[0]) and not _is_plural(subject):
        first, _, more = rest.partition(" ")
        rest = f"{_third_person(first)} {more}".strip()
    return Sentence(who, rest, added)


def _is_uninflected(verb: Token) -> bool:
    """Tell the verb of "man kick ball". "The batter hit the ball" is in the past."""
    is_plain = word(verb) == verb.lemma_.lower() and word(verb) not in SAME_IN_THE_PAST
    return verb.pos_ in ("VERB", "NOUN") and is_plain and verb.tag_ not in ("VBD", "VBN", "VBZ")


def _third_person(verb: str) -> str:
    stem = re.sub(r"(?<![aeiou])y$", "ie", verb)
    return "has" if verb == "have" else re.sub(r"(?:(?<=[sxzo])|(?<=[cs]h))$", "e", stem) + "s"


def only_describes_clothing(tokens: Tokens) -> bool:
    """Tell "is wearing a hat" and "man in blue shorts" from "is folding a shirt"."""
    worn = [t for t in tokens if is_garment(word(t)) and t.dep_ not in ("nsubj", "nsubjpass")]
    in_colour = any(word(a) == "in" and word(b) in COLOURS for a, b in pairwise(tokens))
    acts = [t for t in tokens if t.pos_ in VERBS and t.lemma_.lower() not in WEARING]
    nouns = [t for t in tokens[1:] if t.pos_ in NOMINALS and t.dep_ in ("dobj", "pobj", "ROOT")]
    wears = any(t.lemma_.lower() == "wear" or word(t) == "dressed" for t in tokens)
    others = [t for t in nouns if t not in worn and word(t) not in PEOPLE | COLOURS]
    on_top = any(word(a) == "on" and word(b) == "top" for a, b in pairwise(tokens))
    owner = next((word(t) for t in tokens if t.pos_ in (*NOMINALS, "PRON")), "")
    is_of_a_person = owner in {*PEOPLE, *PRONOUNS, *COLOURS} or is_garment(owner)  # Not a bottle.
    has_on = is_of_a_person and bool(worn or in_colour) and not others
    return not acts and not on_top and (wears or has_on)


def _divided(fragment: Tokens) -> tuple[Tokens, Tokens]:
    """Find the subject of a note that was taken as it stands, such as "label crooked"."""
    if fragment[0].pos_ in ("ADP", "PART", "SCONJ", "CCONJ", *VERBS):
        return [], fragment
    for at, (noun, following) in enumerate(pairwise(fragment), start=1):
        ends = following == fragment[-1]
        begins = following.pos_ in VERBS or (ends and following.pos_ == "ADJ")
        # The parser takes "batter swings" for some swings.
        begins |= at == 1 and word(noun).endswith("er") and following.tag_ == "NNS"
        begins |= noun.dep_ == "nsubj" and noun.head == following
        if noun.pos_ in (*NOMINALS, "PRON") and (begins or word(following) == "not"):
            return fragment[:at], fragment[at:]
    return [], fragment


def _lead(fragment: Tokens) -> str | None:
    first = next((t for t in fragment if t.pos_ != "ADV" and word(t) != "not"), fragment[0])
    if first.pos_ in ("PART", "SCONJ", "CCONJ") or word(first) in ("to", "for", "of", "as"):
        return None
    if first.pos_ in VERBS and not any(t.dep_ == "amod" for t in fragment[:1]):
        if first.tag_ in ("VBG", "VBN"):
            return "someone or something is" if first.tag_ == "VBG" else "something is"
        if first.tag_ in ("VBZ", "VBD", "MD"):
            return "someone or something"
        if len(fragment) == 1 or fragment[1].pos_ == "ADP":  # "Crack in the cap".
            return "there is a"
        return "someone is seen to" if any(t.dep_ == "dobj" for t in fragment) else None
    nouns = [token for token in fragment if token.pos_ in NOMINALS]
    if first.pos_ == "ADP" or not nouns:
        return "something is"
    head = next((noun for noun in nouns if noun.dep_ != "compound"), nouns[-1])
    if _is_plural([head]):
        return "there are"
    has_article = first.pos_ in ("DET", "NUM", "PRON") or word(first) in NEGATIONS
    if has_article or word(head) in UNCOUNTED or word(head) in PEOPLE:
        return "there is"
    return "there is a"


def _is_plural(subject: Tokens) -> bool:
    words = [word(token) for token in subject]
    head = subject[words.index("of") - 1] if "of" in words else subject[-1]
    return (
        "and" in words
        or head.tag_ in ("NNS", "NNPS")
        or word(head) in {*PLURALS, "they", "we", "i", "you"}
    )


def _plain(tokens: Tokens) -> str:
    return " ".join(_spelled(token) for token in tokens if is_word(token))


def _spelled(token: Token) -> str:
    return re.sub(r"[][{}]", "", word(token))


def _marked(tokens: Tokens, swaps: Mapping[int, str], *, is_subject: bool = False) -> str:
    tokens = [token for token in tokens if is_word(token) and swaps.get(token.i) != ""]
    words = [swaps.get(token.i, _spelled(token)) for token in tokens]
    for at, token in enumerate(tokens):
        following = tokens[at + 1] if at + 1 < len(tokens) else None
        modifies = following is not None and following.pos_ in NOMINALS
        if words[at] in PRONOUNS:
            is_object = words[at] == "her" and token.tag_ != "PRP$"
            words[at] = "{her him}" if is_object else f"{{{words[at]}}}"
        elif words[at] in PEOPLE and not (modifies and token.dep_ in ("compound", "amod", "nmod")):
            start = at
            while start and _describes(tokens[start - 1]):
                start -= 1
            inner = " ".join(word.strip("{}") for word in words[start : at + 1])
            words[start : at + 1] = [""] * (at - start) + [f"{{{inner}}}"]
        elif token.i not in swaps and _lacks_article(token):
            words[at] = with_right_articles(f"a {words[at]}")
        elif is_subject and modifies and words[at] in ("male", "female", "lady", "woman"):
            words[at] = f"{{{words[at]} {words[at]}}}"
    return " ".join(filter(None, words)).replace(" 's", "'s")


def _lacks_article(noun: Token) -> bool:
    """Tell the gun of "man shooting gun". One plays ball, and no ball."""
    return is_bare_object(noun) and is_countable(word(noun)) and noun.head.lemma_ != "play"


def is_bare_object(noun: Token) -> bool:
    return noun.dep_ == "dobj" and noun.tag_ == "NN" and not noun.n_lefts


def _describes(token: Token) -> bool:
    is_modifier = token.dep_ in ("det", "amod", "nummod", "compound") or token.tag_ == "PRP$"
    return word(token) in LOOKS or (is_modifier and word(token) not in {*SEXES, *AGES} - LOOKS)

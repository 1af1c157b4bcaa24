"""Say a clause in more general words: slicing a tomato is cutting food, and cutting something."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from vidcodex.concepts.clauses import Tokens
from vidcodex.concepts.kinds import kinds
from vidcodex.concepts.people import PEOPLE
from vidcodex.concepts.words import NEAR_MISSES, NEGATIONS, word

if TYPE_CHECKING:
    from spacy.tokens import Token

VERB_FORMS = {"VBZ": 1, "VBG": 2, "VBD": 3, "VBN": 4}
# Without their objects, these say nothing: "someone is doing something".
LIGHT_VERBS = frozenset(
    "be have do make take get give go put use play show see look wear hold move try keep let want "
    "need say tell perform present display describe explain discuss demonstrate call apply "
    "add score prepare enjoy feature share provide start begin fail miss".split()
)

Swaps = dict[int, str]  # New words, by the place of the token that they replace.


def generalisations(tokens: Tokens) -> Iterator[Swaps]:
    """Give the ways to say less than a clause does. Under a negation, that would say more."""
    if not (NEGATIONS | NEAR_MISSES).isdisjoint(map(word, tokens)):
        return
    nouns, verbs = kinds()
    things: Swaps = {}
    actions: Swaps = {}
    for token in tokens:
        is_head = token.dep_ in ("nsubj", "nsubjpass", "dobj") or word(token.head) == "with"
        is_game = (_lemma(token.head), word(token)) == ("play", "ball")  # "Playing foot ball".
        if is_head and not is_game and _lemma(token) in nouns:
            is_plural_subject = token.tag_ == "NNS" and token.dep_.startswith("nsubj")
            if is_plural_subject and len(nouns[_lemma(token)]) == 1:  # Not "food are put".
                continue
            things |= _replacing(token, nouns[_lemma(token)][-(token.tag_ == "NNS")], tokens)
        elif token.pos_ == "VERB" and token.dep_ != "amod" and _lemma(token) in verbs:
            actions[token.i] = verbs[_lemma(token)][VERB_FORMS.get(token.tag_, 0)]
    if things or actions:
        yield things | actions
    for token in tokens:
        is_thing = token.dep_ == "dobj" and token.pos_ != "PRON" and word(token) not in PEOPLE
        is_thing &= all(child.dep_ != "auxpass" for child in token.head.children)  # A misparse.
        if is_thing and _lemma(token.head) not in LIGHT_VERBS and _ends(token, tokens):
            yield actions | _replacing(token, "something", tokens)


def _ends(noun: Token, tokens: Tokens) -> bool:
    return tokens[-1] == noun or tokens[-1].dep_ == "prt" or word(tokens[-1].head) == "of"


def _lemma(token: Token) -> str:
    return token.lemma_.lower()


def _replacing(noun: Token, general: str, tokens: Tokens) -> Swaps:
    """Put `general` in place of a noun and all that describes it."""
    own = [*(t for left in noun.lefts for t in left.subtree), noun]
    own += [t for right in noun.rights if word(right) == "of" for t in right.subtree]
    return {token.i: general if token == noun else "" for token in own if token in tokens}

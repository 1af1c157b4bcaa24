"""One spelling for the words of phrases, whether they come from a parse or from a user."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy.tokens import Token

CONTRACTIONS = {"n't": "not", "nt": "not", "ca": "can", "wo": "will", "'re": "are", "'m": "am"}
NEGATIONS = frozenset("not no never nobody nothing none neither nor without".split())
NEAR_MISSES = frozenset("almost nearly hardly scarcely rarely seldom".split())
PRONOUNS = frozenset("i you he she it we they him them this that which who one something".split())


def word(token: "Token") -> str:
    """Give the token in lower case, with contractions such as "n't" written out."""
    text = token.lower_.replace("’", "'")
    return CONTRACTIONS.get(text, text)


def is_word(token: "Token") -> bool:
    return not (token.is_punct or token.is_space)


def join_words(words: list[str]) -> str:
    return " ".join(words).replace(" 's", "'s")


def text_of(tokens: list["Token"]) -> str:
    return join_words([word(token) for token in tokens if is_word(token)])


def as_phrase(typed: str) -> str:
    """Spell what a user typed as a phrase is spelled: "Didn't swing." gives "did not swing"."""
    text = re.sub(r"(n't|'re|'m)\b|(?<=\bcan)not\b", r" \g<0>", typed.lower().replace("’", "'"))
    return join_words([CONTRACTIONS.get(w, w) for w in re.findall(r"'?\w+(?:['./:]\w+)*", text)])

"""Leave out who does a thing, and what they wear, unless the label turns on it.

Extraction puts words for people in braces, and what a subject wears in brackets:
"{a young woman} [in a red coat] is combing {her} hair". That becomes "someone is combing their
hair", so no model is taught to guess sex or age by the way.
"""

import re
from collections.abc import Collection, Iterable
from typing import Literal

import numpy as np
import pandas as pd

Trait = Literal["sex", "age", "clothing"]
# Each is tried on what those before it leave open: "a man" against "a child" tells of age alone.
TRAITS: tuple[Trait, ...] = ("age", "clothing", "sex")


def _table(**rows: str) -> dict[str, str]:
    return {word: value for value, words in rows.items() for word in words.split()}


SEXES = _table(
    male="man men guy guys boy boys gentleman gentlemen dude dudes lad lads male males "
    "he him his himself",
    female="woman women lady ladies girl girls gal gals female females she her herself",
)
AGES = _table(
    child="child children kid kids boy boys girl girls baby babies toddler toddlers infant infants "
    "teen teens teenager teenagers teenage youngster youngsters",
    old="old older elderly aged",
)
PRONOUNS = _table(someone="he she", them="him", their="his her", themselves="himself herself")
PLURALS = frozenset(
    "people persons adults folks individuals humans men women guys boys gentlemen dudes lads males "
    "ladies girls gals females children kids babies toddlers infants teens teenagers "
    "youngsters".split()
)
# Before a word for a person, these say no more than what the person looks like.
LOOKS = frozenset(
    "young younger old older elderly aged middle little small teenage teen adult male female baby "
    "lady boy girl tall short big fat thin skinny bald blond blonde brunette haired hair bearded "
    "beautiful pretty cute handsome attractive sexy hot topless shirtless white black brown dark "
    "red gray grey asian african american indian chinese japanese korean caucasian hispanic "
    "european year years".split()
)
PEOPLE = frozenset(
    {*SEXES, *AGES, *PLURALS, "person", "adult", "individual", "human", "someone", "somebody"}
    - {*PRONOUNS, "old", "older", "elderly", "aged", "teenage"}
)
GARMENTS = frozenset(
    "shirt tshirt tee top blouse sweater sweatshirt hoodie jacket coat suit vest jersey uniform "
    "dress gown skirt robe sari saree apron overall costume outfit attire clothes clothing cloth "
    "trouser pant short jean legging bikini swimsuit bra tie scarf hat cap helmet hardhat mask "
    "glove glasses goggle sunglasses spectacle shoe boot sock".split()
)
UNTELLING = frozenset("a an the one some this that these those his her their".split())
NOUNS = {  # By sex and age: for one, and for several.
    ("", ""): ("person", "people"),
    ("male", ""): ("man", "men"),
    ("female", ""): ("woman", "women"),
    ("", "child"): ("child", "children"),
    ("male", "child"): ("boy", "boys"),
    ("female", "child"): ("girl", "girls"),
}
MARKED_PERSON, MARKED_CLOTHING = re.compile(r"\{(.*?)\}"), re.compile(r"\[(.*?)\]")

# A trait matters to a label if it halves the error that is left once the rest is known.
MAX_ERROR_KEPT, MIN_ERROR_LEFT, MIN_MENTIONS = 0.5, 0.1, 5


def is_garment(word: str) -> bool:
    return not GARMENTS.isdisjoint((word, word.removesuffix("s"), word.removesuffix("es")))


def render(marked: str, kept: Collection[Trait] = ()) -> str:
    """Give a marked text as plain words, with only the `kept` traits of its people."""
    text = MARKED_CLOTHING.sub(r"\1" if "clothing" in kept else "", marked)
    text = MARKED_PERSON.sub(lambda found: _person(found[1].split(), kept), text)
    text = re.sub(r"\b(someone|people)( and (someone|people))+\b", "people", " ".join(text.split()))
    return text if text == marked else with_right_articles(text).replace(" 's", "'s")


def with_right_articles(text: str) -> str:
    text = re.sub(r"\ba(?= (?!eu|one)[aeio])", "an", text)
    return re.sub(r"\ban(?= [^aeiouh\d])", "a", text)


def _person(words: list[str], kept: Collection[Trait]) -> str:
    """`words` are a noun phrase, a pronoun, or an adjective before a role: "{female} referee"."""
    sex, age = (_trait(words, trait) if trait in kept else "" for trait in ("sex", "age"))
    if words[-1] in PRONOUNS:
        return words[-1] if sex else PRONOUNS[words[-1]]
    if words[-1] not in PEOPLE or words == [words[-1]] * 2:
        return words[-1] if sex or age else ""
    several = words[-1] in PLURALS
    described = re.sub(r"\S+ years? ", "", " ".join(words)).split()[:-1]  # "A 3 year old boy".
    modifiers = [word for word in described if word not in LOOKS | UNTELLING]
    modifiers += ["elderly"] * (age == "old")
    noun = " ".join([*modifiers, NOUNS[sex, age.replace("old", "")][several]])
    if several or {"no", "another", "each", "every"}.intersection(modifiers):
        return noun
    return "someone" if noun == "person" else f"{'the' if 'other' in modifiers else 'a'} {noun}"


def _trait(words: list[str], trait: str) -> str:
    table = SEXES if trait == "sex" else AGES
    return next((table[word] for word in reversed(words) if word in table), "")


def trait_of(marked: str, trait: Trait) -> str:
    """Give what a marked text says of its people's sex, age or clothing."""
    if trait == "clothing":
        words = " ".join(MARKED_CLOTHING.findall(marked)).split()
        return " ".join(word for word in words if word not in UNTELLING)
    return " ".join(_trait(words.split(), trait) for words in MARKED_PERSON.findall(marked)[:1])


def traits_that_matter(mentions: Iterable[tuple[str, str]]) -> set[Trait]:
    """From marked statements of training clips, with their labels, find what tells labels apart.

    That most who comb their hair are women is no ground: the combing has told the label already.
    """
    table = pd.DataFrame(list(mentions), columns=["marked", "label"])
    distinct, found = table["marked"].unique(), set[Trait]()
    truth = pd.get_dummies(table["label"], dtype=np.float32)

    def guess(keys: list[pd.Series], prior: pd.DataFrame | pd.Series) -> pd.DataFrame:
        """Give each label's share among the other mentions with the same keys."""
        alike = truth.groupby(keys)
        return (alike.transform("sum") - truth + prior).div(alike.transform("size"), axis=0)

    def errors(guesses: pd.DataFrame | pd.Series) -> pd.Series:
        return ((truth - guesses) ** 2).sum()

    if table.empty:
        return found
    for trait in TRAITS:
        rest = table["marked"].map({marked: render(marked, found) for marked in distinct})
        left = errors(guess([rest], truth.mean()))
        is_open = (left > MIN_ERROR_LEFT * errors(truth.mean())) & (truth.sum() >= MIN_MENTIONS)
        values = table["marked"].map({marked: trait_of(marked, trait) for marked in distinct})
        kept = errors(guess([rest, values], guess([values], truth.mean())))
        if (is_open & (kept < MAX_ERROR_KEPT * left)).any():
            found.add(trait)
    return found

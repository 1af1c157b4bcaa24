"""The lexicon of general words in kinds.txt: a tomato is food, and to slice is to cut."""

from functools import cache
from pathlib import Path

LEXICON = Path(__file__).with_name("kinds.txt")

Kinds = dict[str, list[str]]  # From a particular word to the forms of its general one.


@cache
def kinds() -> tuple[Kinds, Kinds]:
    """Give those of nouns, and of verbs."""

    def read(section: str, separator: str) -> Kinds:
        lines = (line.split(": ") for line in section.strip().splitlines())
        return {w: general.split(separator) for general, words in lines for w in words.split()}

    nouns, verbs = LEXICON.read_text(encoding="utf-8").split("[nouns]")[1].split("[verbs]")
    return read(nouns, " | "), read(verbs, " ")


def is_countable(noun: str) -> bool:
    return len(kinds()[0].get(noun, ())) > 1


def is_animal(noun: str) -> bool:
    return "animals" in kinds()[0].get(noun, ())

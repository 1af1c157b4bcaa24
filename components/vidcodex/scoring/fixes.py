"""A person's corrections to the concepts that a model detected."""

import difflib
from collections.abc import Iterable, Mapping

from vidcodex.errors import InputError
from vidcodex.scoring.manifest import ConceptEntry


def parse_fixes(typed: Iterable[str]) -> dict[str, bool]:
    """Read `CONCEPT=0` and `CONCEPT=1`."""
    fixes: dict[str, bool] = {}
    for text in typed:
        concept, _, value = (part.strip() for part in text.rpartition("="))
        if not concept or value not in ("0", "1"):
            raise InputError(f"--fix takes CONCEPT=0 or CONCEPT=1, not '{text}'.")
        if fixes.setdefault(concept, value == "1") != (value == "1"):
            raise InputError(f"'{concept}' cannot be both present and absent.")
    return fixes


def number_fixes(fixes: Mapping[str, bool], concepts: list[ConceptEntry]) -> dict[int, bool]:
    """Key corrections, given by concept id or name, by the concept's place in the model."""
    numbered: dict[int, bool] = {}
    for typed, present in fixes.items():
        if present not in (0, 1):
            raise InputError(f"Correct '{typed}' to True or False, not {present!r}.")
        number = _find(typed, concepts)
        if numbered.setdefault(number, bool(present)) != present:
            raise InputError(f"'{concepts[number].name}' cannot be both present and absent.")
    return numbered


def _find(typed: str, concepts: list[ConceptEntry]) -> int:
    if not concepts:
        raise InputError("This model has no bottleneck, so it has no concepts to correct.")
    found = [k for k, concept in enumerate(concepts) if concept.id == typed] or [
        k for k, concept in enumerate(concepts) if _fold(concept.name) == _fold(typed)
    ]
    if len(found) > 1:
        ids = ", ".join(concepts[k].id for k in found)
        raise InputError(f"{len(found)} concepts are named '{typed}'. Use one's id: {ids}.")
    if not found:
        nearest = difflib.get_close_matches(typed, [c.name for c in concepts], n=3, cutoff=0)
        raise InputError(
            f"The model has no concept '{typed}'. The nearest are: {'; '.join(nearest)}."
        )
    return found[0]


def _fold(name: str) -> str:
    return " ".join(name.casefold().split())

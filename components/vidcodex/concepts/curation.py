"""curation.yaml: an expert's descriptions of the labels, and corrections to the vocabulary."""

import difflib
from collections.abc import Mapping, Sequence
from itertools import filterfalse
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from vidcodex.data.spelling import fold, is_placeholder
from vidcodex.errors import InputError

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Texts = Annotated[list[Text], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
# Only a list, since descriptions that are typed in any other way would run together as one.
Described = Annotated[list[Text], BeforeValidator(lambda v: [] if v in ("", "null", "~") else v)]
Descriptions = Mapping[str, list[str]]  # For each text, the labels that it describes.

SHAPES = {
    "rename": "a phrase, a colon and its new name on each line",
    "merge": "a list of lists of phrases, such as - [one phrase, another]",
    "split": "a list of phrases, or of lists of phrases",
    "drop": "a list of phrases",
    "pin": "a list of phrases",
    "add": "a name, a colon and a list of wordings on each line",
    "describe": "a label and a list on each line, such as fight: [someone falls, a punch lands]",
}


class Curation(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    rename: dict[Text, Text] = {}
    merge: list[list[Text]] = []
    split: list[Texts] = []
    drop: Texts = []
    pin: Texts = []
    add: dict[Text, Texts] = {}
    describe: dict[Text, Described] = {}


def read_curation(path: Path) -> Curation:
    try:
        # The base loader keeps every value as text, so that the phrase "no" does not become false.
        content = YAML(typ="base").load(path.read_text(encoding="utf-8-sig")) or {}
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, YAMLError) as error:
        raise InputError(f"Cannot read {path}: {error}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold sections such as 'rename:' and 'drop:'.")
    for section in set(content) - set(SHAPES):
        if content.get("describe") == "":
            raise InputError(
                f"{path} has a section '{section}'. To describe that label, indent it."
            )
        nearest = difflib.get_close_matches(str(section).lower(), SHAPES, n=1, cutoff=0)[0]
        raise InputError(f"{path} has a section '{section}'. Did you mean '{nearest}'?")
    try:
        return Curation.model_validate({key: value for key, value in content.items() if value})
    except ValidationError as error:
        problem = error.errors()[0]
        section = str(problem["loc"][0])
        raise InputError(
            f"In {path}, '{section}' takes {SHAPES[section]}. It has: {problem['input']}"
        ) from None


def read_descriptions(
    curation: Curation, labels: Sequence[str], *, ignored: Sequence[str] = ()
) -> Descriptions:
    """Match `describe` to the labels, and make one of the texts that are only spelled apart."""
    named = {fold(label): label for label in labels}
    spellings, found = dict[str, str](), dict[str, list[str]]()
    for typed, texts in curation.describe.items():
        if fold(typed) in map(fold, ignored):
            continue
        if fold(typed) not in named:
            raise InputError(
                f"In curation.yaml, 'describe' names the label '{typed}', which no training clip "
                f"has. The labels are: {', '.join(labels)}."
            )
        for text in filterfalse(is_placeholder, texts):
            spelling = spellings.setdefault(fold(text), " ".join(text.removesuffix(".").split()))
            found[spelling] = sorted({*found.get(spelling, []), named[fold(typed)]})
    return found

"""Parse explanations, and keep only what later steps need of each parse."""

import json
import logging
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from vidcodex.concepts.complete import Wording
from vidcodex.concepts.extract import Statement, extract_by_paper_rules, extract_statements
from vidcodex.concepts.spacy_pipeline import load_parser
from vidcodex.params import PhraseParams
from vidcodex.utils.cache import PHRASES, memoize_texts
from vidcodex.utils.files import file_stamp
from vidcodex.utils.parallel import core_count, map_in_forks
from vidcodex.utils.progress import track

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

TEXTS_PER_TASK = 500
MAX_PROCESSES = 8
MAX_FOREIGN_SHARE = 0.25

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Parse:
    statements: list[Statement]
    wording: Wording
    english: bool

    def to_json(self) -> bytes:
        statements = map(attrgetter(*Statement.__slots__), self.statements)
        wording = self.wording.words, self.wording.first, self.wording.last
        return json.dumps([self.english, *statements, wording]).encode()

    @classmethod
    def from_json(cls, content: bytes) -> "Parse":
        english, *statements, (words, first, last) = json.loads(content)
        wording = Wording(list(map(sys.intern, words)), first, last)
        return cls([Statement(*parts) for parts in statements], wording, english)


def parse_all(texts: list[str], params: PhraseParams) -> list[Parse]:
    work = partial(_parse_on_cores, params=params)
    parses = list(map(Parse.from_json, memoize_texts(work, texts, key=_cache_key(params))))
    foreign = [text for text, parse in zip(texts, parses, strict=True) if not parse.english]
    if len(foreign) > MAX_FOREIGN_SHARE * len(texts):
        log.warning(
            "%d of %d explanations do not look like English, such as: %s\n"
            "Concept discovery reads only English, so translate them first.",
            *(len(foreign), len(texts), foreign[0][:80]),
        )
    return parses


def _cache_key(params: PhraseParams) -> object:
    """Give all that a parse depends on, besides its text."""
    files = sorted(Path(_parser(params.parser).path or "").rglob("*"))
    stamps = [(str(file), file_stamp(file)) for file in files]
    return "parses", params.method, stamps, PHRASES.resolve()


def _parse_on_cores(texts: list[str], *, params: PhraseParams) -> Iterator[bytes]:
    starts = range(0, len(texts), TEXTS_PER_TASK)
    tasks = [texts[start : start + TEXTS_PER_TASK] for start in starts]
    at_once = min(core_count(), MAX_PROCESSES)
    results = map_in_forks(partial(_parse, params=params), tasks, at_once=at_once)
    return track(chain.from_iterable(results), "Parsing explanations", total=len(texts))


@cache
def _parser(name: str) -> "Language":
    return load_parser(name)


def _parse(texts: list[str], *, params: PhraseParams) -> list[bytes]:
    nlp, ours = _parser(params.parser), params.method != "paper"
    extract = extract_statements if ours else extract_by_paper_rules
    parses = (
        Parse(extract(doc), Wording.of(doc, guarded=ours), _is_english(doc, params.parser))
        for doc in nlp.pipe(map(_tidy, texts), batch_size=128)
    )
    return [parse.to_json() for parse in parses]


def _tidy(text: str) -> str:
    """Even out the spacing, apostrophes and shouting that would mislead the parser."""
    # U+FFFD is what an earlier tool left of a curly apostrophe or quotation mark.
    text = re.sub(r"(?<=\w)[’`\N{ACUTE ACCENT}\ufffd](?=\w)|(?<=\wn) (?=t\b)", "'", text)
    text = " ".join(text.replace("\ufffd", '"').split())
    return text.lower() if text.isupper() else text


def _is_english(doc: "Doc", parser: str) -> bool:
    """Tell whether at least half of the longer words are in the parser's own dictionary."""
    known = _dictionary(parser)
    words = [token for token in doc if token.is_alpha and (len(token) > 2 or not token.is_ascii)]
    found = sum(t.is_stop or t.lower_ in known or t.lemma_.lower() in known for t in words)
    return not known or 2 * found >= len(words)


@cache
def _dictionary(parser: str) -> frozenset[str]:
    lookups = getattr(dict(_parser(parser).pipeline).get("lemmatizer"), "lookups", None)
    index = lookups.get_table("lemma_index", {}) if lookups else {}
    return frozenset(chain.from_iterable(index.values()))

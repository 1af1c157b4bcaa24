"""Parse explanations, and keep only what later steps need of each parse."""

import logging
import multiprocessing
import re
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from typing import TYPE_CHECKING

from vidcodex.concepts.complete import Wording
from vidcodex.concepts.extract import Statement, extract_by_paper_rules, extract_statements
from vidcodex.concepts.language_models import load_parser
from vidcodex.params import PhraseParams
from vidcodex.progress import track
from vidcodex.video.workers import core_count

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

TEXTS_PER_TASK = 500
TEXTS_PER_PROCESS = 8000  # A process takes about as long to start as these take to parse.
MAX_PROCESSES = 8
MAX_FOREIGN_SHARE = 0.25

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Parse:
    statements: list[Statement]
    wording: Wording
    english: bool


def parse_all(texts: list[str], params: PhraseParams) -> list[Parse]:
    tasks = [
        texts[start : start + TEXTS_PER_TASK] for start in range(0, len(texts), TEXTS_PER_TASK)
    ]
    results = chain.from_iterable(_run(tasks, params))
    parses = list(track(results, "Parsing explanations", total=len(texts)))
    foreign = [text for text, parse in zip(texts, parses, strict=True) if not parse.english]
    if len(foreign) > MAX_FOREIGN_SHARE * len(texts):
        log.warning(
            "%d of %d explanations do not look like English, such as: %s\n"
            "Concept discovery reads only English, so translate them first.",
            *(len(foreign), len(texts), foreign[0][:80]),
        )
    return parses


def _run(tasks: list[list[str]], params: PhraseParams) -> Iterator[list[Parse]]:
    _parser(params.parser)  # Fetched once, and inherited by the workers.
    work = partial(_parse, params=params)
    processes = min(core_count(), MAX_PROCESSES, sum(map(len, tasks)) // TEXTS_PER_PROCESS)
    if processes < 2:
        yield from map(work, tasks)
        return
    # Forked, since a spawned process would run a user's script again from its top.
    with ProcessPoolExecutor(processes, multiprocessing.get_context("fork")) as pool:
        yield from pool.map(work, tasks)


@cache
def _parser(name: str) -> "Language":
    return load_parser(name)


def _parse(texts: list[str], *, params: PhraseParams) -> list[Parse]:
    nlp, ours = _parser(params.parser), params.method != "paper"
    extract = extract_statements if ours else extract_by_paper_rules
    return [
        Parse(extract(doc), Wording.of(doc, guarded=ours), _is_english(doc, params.parser))
        for doc in nlp.pipe(map(_tidy, texts), batch_size=128)
    ]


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

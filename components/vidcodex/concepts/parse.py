"""Parse explanations with spaCy, and keep only what later steps need of each parse."""

import asyncio
import importlib.util
import json
import logging
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain, starmap
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from vidcodex.concepts.complete import Wording
from vidcodex.concepts.extract import Statement, extract_by_paper_rules, extract_statements
from vidcodex.concepts.sentences import Sentence
from vidcodex.errors import InputError
from vidcodex.params import PhraseParams
from vidcodex.utils.cache import PHRASES, cache_folder, memoize_texts
from vidcodex.utils.files import atomic_write, file_stamp
from vidcodex.utils.parallel import core_count, map_in_forks
from vidcodex.utils.progress import track

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

TEXTS_PER_TASK = 500
MAX_PROCESSES = 8
MAX_FOREIGN_SHARE = 0.25


# spaCy's pipelines are not on PyPI, so they come from conda-forge's builds.
PARSER_VERSION = "3.8.0"
PARSER_HASHES = {
    "en_core_web_sm": "27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121",
    "en_core_web_md": "7f17980c348cfb26040533a7f94aa228740375c5645256b1861a52a546f14a6c",
    "en_core_web_lg": "7f327ddbca8c1a72d9e2540dfdb11c1a6a0d2303b56d0f0f9420a8c8565850c5",
}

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
    def from_json(cls, content: bytes) -> Parse:
        english, *statements, (words, first, last) = json.loads(content)
        wording = Wording(list(map(sys.intern, words)), first, last)
        loaded = [
            replace(
                s,
                sentence=s.sentence and Sentence(*s.sentence),
                general=tuple(Sentence(*general) for general in s.general),
            )
            for s in starmap(Statement, statements)
        ]
        return cls(loaded, wording, english)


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
    files = sorted(Path(load_parser(params.parser).path or "").rglob("*"))
    stamps = [(str(file), file_stamp(file)) for file in files]
    return "parses", params.method, stamps, PHRASES.resolve()


def _parse_on_cores(texts: list[str], *, params: PhraseParams) -> Iterator[bytes]:
    starts = range(0, len(texts), TEXTS_PER_TASK)
    tasks = [texts[start : start + TEXTS_PER_TASK] for start in starts]
    at_once = min(core_count(), MAX_PROCESSES)
    results = map_in_forks(partial(_parse, params=params), tasks, at_once=at_once)
    return track(chain.from_iterable(results), "Parsing explanations", total=len(texts))


def _parse(texts: list[str], *, params: PhraseParams) -> list[bytes]:
    nlp, ours = load_parser(params.parser), params.method != "paper"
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


def _is_english(doc: Doc, parser: str) -> bool:
    """Tell whether at least half of the longer words are in the parser's own dictionary."""
    known = _dictionary(parser)
    words = [token for token in doc if token.is_alpha and (len(token) > 2 or not token.is_ascii)]
    found = sum(t.is_stop or t.lower_ in known or t.lemma_.lower() in known for t in words)
    return not known or 2 * found >= len(words)


@cache
def _dictionary(parser: str) -> frozenset[str]:
    lookups = getattr(dict(load_parser(parser).pipeline).get("lemmatizer"), "lookups", None)
    index = lookups.get_table("lemma_index", {}) if lookups else {}
    return frozenset(chain.from_iterable(index.values()))


@cache
def load_parser(name: str) -> Language:
    """Load an installed spaCy pipeline, a folder, or an English one that is fetched once."""
    import spacy

    installed = name.isidentifier() and importlib.util.find_spec(name)
    source = name if installed or Path(name).is_dir() else _fetch_parser(name)
    return spacy.load(source, exclude=["ner"])


def _fetch_parser(name: str) -> Path:
    if name not in PARSER_HASHES:
        raise InputError(
            f"There is no spaCy pipeline '{name}'. Set phrases.parser to an installed package, "
            f"a folder, or one of: {', '.join(PARSER_HASHES)}."
        )
    folder = cache_folder("parsers") / f"{name}-{PARSER_VERSION}"
    if not folder.exists():
        from rattler import Channel, Client
        from rattler.package_streaming import download_and_extract

        log.info("Downloading the parser %s", name)
        package = f"noarch/spacy-model-{name}-{PARSER_VERSION}-pyhd8ed1ab_0.conda"
        url = Channel("conda-forge").base_url + package
        expected = bytes.fromhex(PARSER_HASHES[name])
        remedy = "Install it, or set phrases.parser to a folder that holds it."
        with atomic_write(folder) as draft:
            try:
                digest, _ = asyncio.run(download_and_extract(Client(), url, draft, expected))
            except Exception as error:  # rattler's errors share no narrower base.
                raise InputError(f"Cannot download the parser {name}: {error}\n{remedy}") from error
            if digest != expected:
                raise InputError(f"The download of {name} has the wrong SHA-256.\n{remedy}")
    return folder / "site-packages" / name / f"{name}-{PARSER_VERSION}"

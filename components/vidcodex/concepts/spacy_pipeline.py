"""Find, fetch and load the spaCy pipeline that parses explanations."""

import asyncio
import importlib.util
import logging
from pathlib import Path
from typing import TYPE_CHECKING

from vidcodex.errors import InputError
from vidcodex.utils.cache import cache_folder
from vidcodex.utils.files import atomic_write

if TYPE_CHECKING:
    from spacy.language import Language

# spaCy's pipelines are not on PyPI, so they come from conda-forge's builds.
PARSER_VERSION = "3.8.0"
PARSER_HASHES = {
    "en_core_web_sm": "27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121",
    "en_core_web_md": "7f17980c348cfb26040533a7f94aa228740375c5645256b1861a52a546f14a6c",
    "en_core_web_lg": "7f327ddbca8c1a72d9e2540dfdb11c1a6a0d2303b56d0f0f9420a8c8565850c5",
}

log = logging.getLogger(__name__)


def load_parser(name: str) -> "Language":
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

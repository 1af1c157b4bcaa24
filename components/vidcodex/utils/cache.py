"""The user's cache: results that can be made again, keyed by version numbers, within a size limit.

A key never holds source text. Raise a `CodeVersion` when the code behind it gives other results.
"""

import os
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from vidcodex.errors import InputError, TransientError, VidcodexError, is_transient
from vidcodex.utils.files import value_hash

DEFAULT_GB = 20
SHARES = {"clips": 0.7, "bundles": 0.2, "texts": 0.1}  # Of the limit.
TEXTS_PER_TRANSACTION = 2000


class CodeVersion(NamedTuple):
    """What a result depends on besides its inputs: our version number, and some libraries."""

    number: int
    libraries: str = ""  # Names of distributions, with spaces between.

    def resolve(self) -> dict[str, str]:
        return {"version": str(self.number), **installed_versions(self.libraries)}


# These stages keep results here, so each shares its version with its cache.
FEATURES = CodeVersion(2, "av onnxruntime onnxruntime-gpu")
TEXT_TOWER = CodeVersion(1, "torch transformers")
ENTAILMENT = CodeVersion(2, "onnxruntime onnxruntime-gpu")
PHRASES = CodeVersion(7, "spacy sentence-transformers transformers onnxruntime onnxruntime-gpu")


def installed_versions(distributions: str) -> dict[str, str]:
    found = {}
    for name in distributions.split():
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def cache_folder(name: str) -> Path:
    root = os.environ.get("VIDCODEX_CACHE") or platformdirs.user_cache_dir("vidcodex")
    return Path(root).absolute() / name


def size_limit(name: str) -> int:
    """Give the bytes that one of SHARES may take."""
    typed = os.environ.get("VIDCODEX_CACHE_GB") or DEFAULT_GB
    with suppress(ValueError, OverflowError):
        if float(typed) >= 0:
            return int(SHARES[name] * float(typed) * 1e9)
    raise InputError(f"VIDCODEX_CACHE_GB is '{typed}'. Give a number of gigabytes, such as 20.")


@contextmanager
def open_cache(name: str) -> Iterator[Any]:
    """Yield a `diskcache.Cache`. Give it only text and bytes, since it would pickle the rest.

    It evicts as the block ends, so work that is larger than the limit is still done just once.
    """
    import diskcache

    class Cache(diskcache.Cache):
        def drop_tag_index(self) -> None:
            """There is none. Of the steps of opening, this alone would not wait for a writer."""

    try:
        with Cache(
            cache_folder(name),
            size_limit=size_limit(name),
            # Noting each use would make reading a large corpus three times as slow.
            eviction_policy="least-recently-stored" if name == "texts" else "least-recently-used",
            cull_limit=0,
            sqlite_journal_mode="truncate",  # Its default is unsafe in a home folder on NFS.
            sqlite_mmap_size=0,
        ) as cache:
            yield cache
            cache.cull()
    except (sqlite3.Error, diskcache.Timeout) as error:
        place, is_busy = cache_folder(name), isinstance(error, diskcache.Timeout)
        kind = TransientError if is_busy or is_transient(error) else VidcodexError
        raise kind(f"Cannot use {place}, which is safe to delete: {error!r}.") from error


def evict_folders(name: str) -> None:
    """Bring a cache of folders within its limit, oldest first. The newest always stays."""
    sizes: dict[int, int] = {}  # By inode, so that a file with several links counts once.
    with suppress(FileNotFoundError):  # Another process is evicting too.
        folders = sorted(cache_folder(name).glob("[!.]*"), key=os.path.getmtime, reverse=True)
        for folder in folders:
            sizes |= {s.st_ino: s.st_size for s in map(os.stat, folder.iterdir())}
            if folder != folders[0] and sum(sizes.values()) > size_limit(name):
                # Half a folder must never be found under its name.
                shutil.rmtree(folder.rename(folder.with_name(f".{os.getpid()}-{folder.name}")))


def memoize_texts[Result: bytes | None](
    work: Callable[[list[str]], Iterable[Result]], texts: list[str], *, key: object
) -> list[Result]:
    """Give `work(texts)`, but work only on new texts, and on those for which it gave None.

    A result depends on its text and on `key`.
    """
    prefix, known = value_hash(key)[:16], dict[str, Result]()
    with open_cache("texts") as cache:
        distinct = iter(dict.fromkeys(texts))
        while batch := list(islice(distinct, TEXTS_PER_TRANSACTION)):
            with cache.transact():
                known |= {t: found for t in batch if (found := cache.get(prefix + t)) is not None}
        new = [text for text in dict.fromkeys(texts) if text not in known]
        results = zip(new, work(new) if new else (), strict=True)
        while part := dict(islice(results, TEXTS_PER_TRANSACTION)):
            with cache.transact():
                for text, result in part.items():
                    if result is not None:
                        cache.set(prefix + text, result)
            known |= part
    return [known[text] for text in texts]

"""Remember what was worked out for each text, so that a later run does only those that are new."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing
from itertools import islice

from vidcodex.errors import VidcodexError
from vidcodex.files import cache_folder

TEXTS_PER_SAVE = 2000
SETUP = """
PRAGMA page_size = 16384;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS results (text BLOB PRIMARY KEY, result BLOB);
"""

Work = Callable[[list[str]], Iterable[bytes]]


def remembered(work: Work, texts: list[str], *, kind: str, version: str) -> list[bytes]:
    """Give `work(texts)`. A text's result must depend on nothing but the text and `version`."""
    path = cache_folder(kind) / f"{version[:16]}.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=60)) as store:
            store.executescript(SETUP)
            return _fill(store, work, texts)
    except sqlite3.Error as error:
        raise VidcodexError(f"Cannot use {path}, which is safe to delete: {error}.") from error


def _fill(store: sqlite3.Connection, work: Work, texts: list[str]) -> list[bytes]:
    query = "SELECT result FROM results WHERE text = ?"
    known = {text: result for text in texts for (result,) in store.execute(query, [_key(text)])}
    new = [text for text in dict.fromkeys(texts) if text not in known]
    results = zip(new, work(new) if new else (), strict=True)
    while part := dict(islice(results, TEXTS_PER_SAVE)):
        with store:
            rows = ((_key(text), result) for text, result in part.items())
            store.executemany("INSERT OR IGNORE INTO results VALUES (?, ?)", rows)
        known |= part
    return [known[text] for text in texts]


def _key(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()

"""The records of one model for one output file, each stored as soon as it is made."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

from vidcodex.errors import InputError, VidcodexError
from vidcodex.files import value_hash
from vidcodex.scoring.inputs import Job
from vidcodex.scoring.records import Score
from vidcodex.video.sources import Remote

# An exclusive lock keeps out a second job, and lets this work on a network drive.
SETUP = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE IF NOT EXISTS records (clip TEXT UNIQUE, file TEXT, version TEXT, ok INT, json TEXT);
CREATE TEMP TABLE listed (clip TEXT PRIMARY KEY, file TEXT);
COMMIT;
"""


class Journal:
    """It forgets all when it is opened for another model."""

    def __init__(self, path: Path, *, model: str) -> None:
        self._path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._connect()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise InputError(f"Another job is writing these scores: it holds {path}.") from None
            raise InputError(f"Cannot write in {path.parent}: {error}.") from None
        except sqlite3.DatabaseError:  # It is damaged, and scoring again replaces it.
            path.unlink()
            self._connect()
        if self.note("model") != model:
            self.clear()
            self.set_note("model", model)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._store.close()
        if isinstance(error, sqlite3.Error):
            raise VidcodexError(f"Cannot keep records in {self._path}: {error}.") from error

    def has(self, job: Job) -> bool:
        """Say whether this version was scored, or any if the file has gone. No error counts."""
        query = "SELECT 1 FROM records WHERE clip = ? AND ? IN (version, '') AND ok"
        return bool(self._store.execute(query, (_clip_key(job), job.version)).fetchone())

    def put(self, job: Job, score: Score) -> None:
        keys, text = (_clip_key(job), _file_key(job), job.version), json.dumps(score.to_dict())
        row = (*keys, score.status != "error", text)
        self._store.execute("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?)", row)

    def get(self, job: Job) -> Score:
        query = "SELECT json FROM records WHERE clip = ?"
        (text,) = self._store.execute(query, [_clip_key(job)]).fetchone()
        return Score.from_dict(json.loads(text))

    def others(self, jobs: Iterable[Job]) -> Iterator[Score]:
        """Yield the records of files that are not among `jobs`, and drop those that are stale."""
        keys = ((_clip_key(job), _file_key(job)) for job in jobs)
        with self._store:
            self._store.execute("BEGIN")
            self._store.executemany("INSERT OR IGNORE INTO listed VALUES (?, ?)", keys)
            # These are the windows that a file no longer has, and the files that never were.
            self._store.execute(
                "DELETE FROM records WHERE clip NOT IN (SELECT clip FROM listed) "
                "AND (file IN (SELECT file FROM listed) OR version = '')"
            )
        query = (
            "SELECT json FROM records WHERE clip NOT IN (SELECT clip FROM listed) ORDER BY rowid"
        )
        return (Score.from_dict(json.loads(text)) for (text,) in self._store.execute(query))

    def note(self, name: str) -> str | None:
        found = self._store.execute("SELECT value FROM notes WHERE name = ?", [name]).fetchone()
        return found[0] if found else None

    def set_note(self, name: str, value: str) -> None:
        self._store.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", (name, value))

    def clear(self) -> None:
        self._store.executescript(
            "BEGIN; DELETE FROM records; DELETE FROM notes WHERE name != 'model'; COMMIT;"
        )

    def delete(self) -> None:
        self._store.close()
        self._path.unlink()

    def _connect(self) -> None:
        self._store = sqlite3.connect(self._path, timeout=0, isolation_level=None)
        try:
            self._store.executescript(SETUP)
        except sqlite3.Error:
            self._store.close()
            raise


def _file_key(job: Job) -> str:
    video = job.clip.video
    assert not isinstance(video, bytes)
    return value_hash(str(video if isinstance(video, Remote) else video.absolute()))[:32]


def _clip_key(job: Job) -> str:
    return value_hash(_file_key(job), job.name, job.clip.start_s, job.clip.end_s, job.problem)[:32]

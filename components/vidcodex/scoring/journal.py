"""The records of one model for one output file, each stored as soon as it is made."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

from vidcodex.errors import InputError, VidcodexError
from vidcodex.scoring.inputs import Job, Windows
from vidcodex.scoring.records import Score
from vidcodex.utils.files import value_hash

JOB, IS_UPDATED = "job", "is updated"  # The notes that outlast the records.

# An exclusive lock keeps out a second job, and lets this work on a network drive.
SETUP = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE IF NOT EXISTS records (clip TEXT UNIQUE, file TEXT, version TEXT, ok INT, json TEXT);
CREATE TEMP TABLE listed (clip TEXT PRIMARY KEY, file TEXT, version TEXT);
COMMIT;
"""


class Journal:
    """It forgets its records when it is opened for another model, or other windows."""

    def __init__(self, path: Path, *, model: str, windows: Windows | None) -> None:
        self._path, self._has_windows = path, bool(windows)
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
        if self.note(JOB) != (job := f"{model} {windows}"):
            self.clear()
            self.set_note(JOB, job)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._store.close()
        if isinstance(error, sqlite3.Error):
            raise VidcodexError(f"Cannot keep records in {self._path}: {error}.") from error

    def has(self, job: Job) -> bool:
        """Say whether this version was scored, or any if the file has gone. No error counts."""
        query = "SELECT 1 FROM records WHERE clip = ? AND ? IN (version, '') AND ok"
        return bool(self._store.execute(query, (self._keys(job)[0], job.version)).fetchone())

    def put(self, job: Job, score: Score) -> None:
        row = (*self._keys(job), score.status != "error", json.dumps(score.to_dict()))
        self._store.execute("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?)", row)

    def get(self, job: Job) -> Score:
        query = "SELECT json FROM records WHERE clip = ?"
        (text,) = self._store.execute(query, self._keys(job)[:1]).fetchone()
        return Score.from_dict(json.loads(text))

    def others(self, jobs: Iterable[Job]) -> Iterator[Score]:
        """Yield the records of clips that are not among `jobs`, and drop those that are stale."""
        with self._store:
            self._store.execute("BEGIN")
            self._store.executemany(
                "INSERT OR IGNORE INTO listed VALUES (?, ?, ?)", map(self._keys, jobs)
            )
            # These are errors that no run can try again, and windows that a file no longer has.
            self._store.execute(
                "DELETE FROM records WHERE clip NOT IN (SELECT clip FROM listed) AND (NOT ok OR ? "
                "AND file IN (SELECT file FROM listed) "
                "AND (file, version) NOT IN (SELECT file, version FROM listed))",
                [self._has_windows],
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
            "BEGIN; DELETE FROM records;"
            f"DELETE FROM notes WHERE name NOT IN ('{JOB}', '{IS_UPDATED}'); COMMIT;"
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

    def _keys(self, job: Job) -> tuple[str, str, str]:
        """Give the keys of the clip and of its file, and the file's version."""
        video = job.clip.video
        assert not isinstance(video, bytes)
        # A relative path counts from here, so that the clips and their scores can move together.
        is_relative = isinstance(video, Path) and not video.is_absolute()
        file = value_hash(
            os.path.relpath(str(video), self._path.parent) if is_relative else str(video)
        )
        clip = value_hash(file, job.name, job.clip.start_s, job.clip.end_s, job.problem)
        return clip[:32], file[:32], job.version

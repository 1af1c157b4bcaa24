"""The records for one output file, each stored as soon as it is made."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Self

from vidcodex.errors import InputError, VidcodexError
from vidcodex.scoring.identity import FileKeys, is_another_file, released_alias
from vidcodex.scoring.inputs import Job, Windows
from vidcodex.scoring.records import Score
from vidcodex.scoring.stale import was_misread
from vidcodex.utils.files import value_hash

JOB, IS_UPDATED = "job", "is updated"  # The notes that outlast the records.
WRITTEN = "written"  # The note of the output file's hash.
UNCHECKED = "unchecked"  # Set until an update has been through the records of release 0.1.0.
HOME = "home"  # The note of the folder that the journal was last used in.

# An exclusive lock keeps out a second job, and lets this work on a network drive.
SETUP = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE IF NOT EXISTS scores (
    file TEXT, part TEXT, name TEXT, version TEXT, model TEXT, windows TEXT, ok INT, json TEXT,
    UNIQUE (file, part)
);
CREATE INDEX IF NOT EXISTS scores_by_name ON scores (name);
CREATE TABLE IF NOT EXISTS aliases (file TEXT, alias TEXT, PRIMARY KEY (file, alias)) WITHOUT ROWID;
CREATE TEMP TABLE listed (file TEXT, part TEXT, version TEXT, PRIMARY KEY (file, part));
CREATE TEMP TABLE seen (file TEXT, alias TEXT, is_lasting INT, PRIMARY KEY (alias, file));
COMMIT;
"""
PUT = "INSERT OR REPLACE INTO scores VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
UNLISTED = "NOT EXISTS (SELECT 1 FROM listed WHERE (file, part) = (scores.file, scores.part))"


class Journal:
    """A record stands for its clip only under the model and windows that made it.

    With `update`, a clip that is not there keeps its record, whatever made it. Without, the journal
    forgets its records when it is opened for another model, or other windows.
    """

    def __init__(
        self, path: Path, *, model: str, windows: Windows | None, update: bool = False
    ) -> None:
        self._path, self._model, self._windows, self._update = path, model, windows, update
        path.parent.mkdir(parents=True, exist_ok=True)
        self._files = FileKeys(path.parent)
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
            if not update:
                self.clear()
            elif self.note(WRITTEN):  # The file now holds records that will not be written again.
                self.set_note(WRITTEN, "by another job")
            self.set_note(JOB, job)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._store.close()
        if isinstance(error, sqlite3.Error):
            raise VidcodexError(f"Cannot keep records in {self._path}: {error}.") from error

    def enlist(self, jobs: Iterable[Job]) -> Iterator[Job]:
        """Yield the jobs of this run. Once all are taken, their earlier records can be found.

        An update takes a clip once, however many names it is given, and takes an empty folder only
        if clips were scored in it.
        """
        with self._store:
            self._store.execute("BEGIN")
            for job in jobs:
                if job.is_empty_folder and not self._has_clips_in(job):
                    continue
                file, part = self._keys(job)
                query = "INSERT OR IGNORE INTO listed VALUES (?, ?, ?)"
                if self._store.execute(query, (file, part, job.version)).rowcount:
                    self._store.executemany(
                        "INSERT OR IGNORE INTO seen VALUES (?, ?, ?)",
                        ((file, *alias) for alias in self._files.aliases(job).items()),
                    )
                elif self._update:
                    continue
                yield job
            self._follow_aliases()

    def has(self, job: Job) -> bool:
        """Say whether this version was scored, or any if the file has gone. No error counts."""
        query = "SELECT version, model, windows FROM scores WHERE (file, part) = (?, ?) AND ok"
        if not (found := self._store.execute(query, self._keys(job)).fetchone()):
            return False
        if not job.version:
            return self._update or found[1:] == self._made_by
        is_current = found == (job.version, *self._made_by)
        return is_current and not (self.note(UNCHECKED) and was_misread(job.clip))

    def put(self, job: Job, score: Score) -> None:
        """Store a record, but keep a good one if the file has gone since it was listed."""
        is_ok, video = score.status != "error", job.clip.video
        has_gone = not is_ok and isinstance(video, Path) and not os.path.exists(video)  # noqa: PTH110
        if not (has_gone and self.has(replace(job, version=""))):
            row = (job.name, job.version, *self._made_by, is_ok, json.dumps(score.to_dict()))
            self._store.execute(PUT, (*self._keys(job), *row))

    def get(self, job: Job) -> Score:
        """Give the job's record, under the job's name, which it keeps from now on."""
        keys, where = self._keys(job), "WHERE (file, part) = (?, ?)"
        name, text = self._store.execute(f"SELECT name, json FROM scores {where}", keys).fetchone()
        if name != job.name:
            self._store.execute(f"UPDATE scores SET name = ? {where}", (job.name, *keys))
        return _score(job.name, text)

    def others(self) -> Iterator[Score]:
        """Yield the records of clips that are not listed, and drop those that are stale."""
        # These are errors that no run can try again, and windows that a file no longer has.
        self._store.execute(
            f"DELETE FROM scores WHERE {UNLISTED} AND (NOT ok OR EXISTS ("
            "SELECT 1 FROM listed WHERE file = scores.file AND version != '' "
            "AND (scores.windows != ? OR ? AND version != scores.version)))",
            (str(self._windows), bool(self._windows)),
        )
        order = "name, json_extract(json, '$.clip_start_s'), part"  # Not that in which they ended.
        rows = self._store.execute(
            f"SELECT name, json FROM scores WHERE {UNLISTED} ORDER BY {order}"
        )
        return (_score(*row) for row in rows)

    def labels(self) -> list[str]:
        """List the labels of the other models that have records here."""
        query = "SELECT name, json FROM scores WHERE ok AND model != ? GROUP BY model"
        rows = self._store.execute(query, [self._model])
        return [label for row in rows for label in _score(*row).probabilities]

    def note(self, name: str) -> str | None:
        found = self._store.execute("SELECT value FROM notes WHERE name = ?", [name]).fetchone()
        return found[0] if found else None

    def set_note(self, name: str, value: str) -> None:
        self._store.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", (name, value))

    def clear(self) -> None:
        self._store.executescript(
            "BEGIN; DELETE FROM scores; DELETE FROM aliases;"
            f"DELETE FROM notes WHERE name NOT IN ('{JOB}', '{IS_UPDATED}'); COMMIT;"
        )

    def delete(self) -> None:
        self._store.close()
        self._path.unlink()

    @property
    def _made_by(self) -> tuple[str, str]:
        return self._model, str(self._windows)

    def _connect(self) -> None:
        self._store = sqlite3.connect(self._path, timeout=0, isolation_level=None)
        try:
            self._store.executescript(SETUP)
            if self._store.execute("SELECT 1 FROM sqlite_master WHERE name = 'records'").fetchone():
                self._migrate()
        except sqlite3.Error:
            self._store.close()
            raise

    def _migrate(self) -> None:
        """Take over the records of release 0.1.0, which knew a file by a hash of its spelling."""
        windows = (self.note(JOB) or "").partition(" ")[2]
        query = "SELECT file, version, json FROM records WHERE ok ORDER BY rowid"
        with self._store:
            self._store.execute("BEGIN")
            for file, version, text in self._store.execute(query):
                score = Score.from_dict(json.loads(text))
                part = _part(score.clip_start_s, score.clip_end_s)
                row = (file, part, score.video, version, score.model, windows, True, text)
                self._store.execute(PUT, row)
                self._store.executemany(
                    "INSERT OR IGNORE INTO aliases VALUES (?, ?)",
                    [(file, file), (file, released_alias(score.video, version))],
                )
            self._store.execute("DROP TABLE records")
            self.set_note(UNCHECKED, "yes")

    def _follow_aliases(self) -> None:
        """Hand the records of a file that is not listed to the listed one that it has become."""
        moves = self._store.execute(
            "SELECT seen.file, aliases.file FROM aliases JOIN seen USING (alias) "
            "WHERE aliases.file NOT IN (SELECT file FROM listed) GROUP BY aliases.file"
        ).fetchall()
        if self.note(HOME) == self._files.home:  # Otherwise, the scores were copied with the clips.
            moves = [(now, before) for now, before in moves if not is_another_file(before, now)]
        self.set_note(HOME, self._files.home)
        self._store.executemany("UPDATE OR REPLACE scores SET file = ? WHERE file = ?", moves)
        self._store.executemany("DELETE FROM aliases WHERE file IN (?, ?)", moves)
        self._store.execute(
            "DELETE FROM aliases WHERE file IN (SELECT file FROM listed WHERE version != '')"
        )
        self._store.execute(
            "INSERT OR IGNORE INTO aliases SELECT file, alias FROM seen WHERE is_lasting"
        )

    def _has_clips_in(self, folder: Job) -> bool:
        # "0" is the character after "/".
        query = (
            "SELECT 1 FROM scores WHERE ok AND (file > :file || '/' AND file < :file || '0' "
            "OR name > :name || '/' AND name < :name || '0')"
        )
        names = {"file": self._files.of_folder(folder), "name": folder.name}
        return bool(self._store.execute(query, names).fetchone())

    def _keys(self, job: Job) -> tuple[str, str]:
        """Give the keys of the file, and of the clip within it."""
        problem = (job.name, job.problem) if job.problem else ()
        return self._files.of_file(job), _part(job.clip.start_s, job.clip.end_s, *problem)


def _part(start_s: float | None, end_s: float | None, *problem: str) -> str:
    return value_hash(start_s, end_s, *problem)[:16]


def _score(name: str, text: str) -> Score:
    return Score.from_dict(json.loads(text) | {"video": name})

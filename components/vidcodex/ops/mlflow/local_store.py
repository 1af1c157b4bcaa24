"""A project's own MLflow store: a database and a folder, which move with the project."""

import sqlite3
from contextlib import closing
from pathlib import Path

from vidcodex.utils.files import atomic_write

DATABASE, ARTIFACTS = "mlflow.db", "mlruns"
# MLflow writes absolute paths into these.
LOCATIONS = {
    "experiments": ["artifact_location"],
    "runs": ["artifact_uri"],
    "logged_models": ["artifact_location"],
    "model_versions": ["source", "storage_location"],
}


def uri(project: Path) -> str:
    return f"sqlite:///{project / DATABASE}"


def make_ready(project: Path) -> None:
    if not (project / DATABASE).exists():
        from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

        with atomic_write(
            project / DATABASE
        ) as draft:  # Half a schema could never be opened again.
            SqlAlchemyStore(f"sqlite:///{draft}", (project / ARTIFACTS).as_uri()).engine.dispose()
    _follow_move(project)


def version_tag(
    project: Path, name: str, tag: str, *, alias: str | None, number: str | None
) -> str | None:
    """Read a tag of the version with this alias or number. MLflow would take seconds to load."""
    query = """
        SELECT value FROM model_version_tags JOIN model_versions USING (name, version)
        LEFT JOIN registered_model_aliases USING (name, version)
        WHERE name = ? AND key = ? AND (alias = ? OR version = ?)
        AND current_stage != 'Deleted_Internal'
    """
    with closing(sqlite3.connect(project / DATABASE, timeout=60)) as database:
        rows = database.execute(query, (name, tag, alias, number))
        return next((value for (value,) in rows), None)


def _follow_move(project: Path) -> None:
    """Point a store that was moved or copied at its own artifacts."""
    here = (project / ARTIFACTS).as_uri()
    with closing(sqlite3.connect(project / DATABASE, timeout=60)) as database, database:
        places = database.execute("SELECT artifact_location FROM experiments").fetchall()
        # Each is the folder itself, or an experiment's number within it.
        roots = {place.rstrip("0123456789").rstrip("/") for (place,) in places}
        for old in roots - {here}:
            if old.startswith(("/", "file:")) and old.endswith(f"/{ARTIFACTS}"):
                _replace_prefix(database, old, here)


def _replace_prefix(database: sqlite3.Connection, old: str, new: str) -> None:
    for table, columns in LOCATIONS.items():
        for column in columns:
            database.execute(
                f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                f"WHERE instr({column} || '/', :old || '/') = 1",
                {"old": old, "new": new},
            )

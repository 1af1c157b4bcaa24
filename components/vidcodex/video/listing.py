"""The videos in a folder, or under a prefix in object storage, in name order."""

import os
import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vidcodex.utils.files import VIDEO_ENDINGS, value_hash
from vidcodex.video.sources import Remote, reaching


def is_folder(place: Path | Remote) -> bool:
    if isinstance(place, Path):
        return os.path.isdir(place)  # noqa: PTH112  # Path's can raise.
    with reaching(place) as storage:
        return storage.isdir(place.path)


def videos_in(folder: Path | Remote) -> Iterator[Path | Remote]:
    """Skip what is hidden, and follow links, but into no folder twice."""
    return _walk(folder, set()) if isinstance(folder, Path) else _walk_storage(folder)


def with_version(video: Remote) -> Remote:
    with reaching(video) as storage:
        return _described(video, storage.info(video.path)) if storage.exists(video.path) else video


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    seen.add(folder.resolve())
    try:
        names = sorted(os.listdir(folder))  # noqa: PTH208  # Names take less memory than paths.
    except OSError:
        yield folder  # Its record says that it cannot be read, and the batch goes on.
        return
    for entry in (folder / name for name in names if not name.startswith(".")):
        if not is_folder(entry):
            if _is_video(entry.name):
                yield entry
        elif entry.resolve() not in seen:
            yield from _walk(entry, seen)


def _walk_storage(folder: Remote) -> Iterator[Remote]:
    with reaching(folder) as storage:
        entries = sorted(storage.ls(folder.path, detail=True), key=lambda entry: entry["name"])
    for entry in entries:
        path = entry["name"].rstrip("/")
        if posixpath.basename(path).startswith(".") or path == folder.path.rstrip("/"):
            continue
        if entry["type"] == "directory":
            yield from _walk_storage(Remote(folder.protocol, path))
        elif _is_video(path):
            yield _described(Remote(folder.protocol, path), entry)


def _described(video: Remote, facts: dict[str, Any]) -> Remote:
    """Each store has its own names for an object's tag and time, so all its facts count."""
    lasting = {name: str(fact) for name, fact in facts.items() if "access" not in name.lower()}
    return Remote(video.protocol, video.path, value_hash(lasting)[:32])


def _is_video(name: str) -> bool:
    return posixpath.splitext(name)[1].lower() in VIDEO_ENDINGS

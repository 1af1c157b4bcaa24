"""Where videos are: in a file or a folder, in object storage, or in memory."""

import io
import os
import posixpath
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from vidcodex.errors import InputError, VideoError
from vidcodex.utils.files import VIDEO_ENDINGS, file_stamp, value_hash

BLOCK_BYTES, BLOCKS_KEPT = 2 << 20, 32


@dataclass(frozen=True)
class Remote:
    """An object in storage, as fsspec names it."""

    protocol: str
    path: str
    version: str = ""  # Changes when the object does.

    def __str__(self) -> str:
        return f"{self.protocol}://{self.path}"

    def __truediv__(self, name: str) -> Remote:
        return Remote(self.protocol, f"{self.path.rstrip('/')}/{name}")


Video = Path | Remote | bytes
Listener = Callable[[Path | Remote], None]


def locate(typed: str | os.PathLike[str]) -> Path | Remote:
    """Read what a user typed. Only text that starts like `s3://` names object storage."""
    url = re.fullmatch(r"([a-z][a-z0-9]+)://(.+)", typed) if isinstance(typed, str) else None
    return Remote(*url.groups()) if url else Path(typed)


@contextmanager
def reaching(place: Remote) -> Iterator[Any]:
    """Yield the fsspec file system. Whatever its client raises becomes an `InputError`."""
    import fsspec

    try:
        yield fsspec.filesystem(place.protocol, use_listings_cache=False)
    except Exception as error:
        raise InputError(f"Cannot reach {place}: {error!r}") from error


def version_of(video: Path | Remote) -> str:
    """Give text that changes when the file is replaced or grows, without reading it."""
    return video.version if isinstance(video, Remote) else file_stamp(video)


@contextmanager
def open_file(video: Video) -> Iterator[BinaryIO]:
    try:
        with _open(video) as file:
            yield file
    except OSError as error:
        raise VideoError(f"the file cannot be read ({error.strerror or repr(error)})") from error


def _open(video: Video) -> BinaryIO:
    if isinstance(video, bytes):
        return io.BytesIO(video)
    if isinstance(video, Remote):
        kept = {"cache_type": "blockcache", "cache_options": {"maxblocks": BLOCKS_KEPT}}
        with reaching(video) as storage:
            return storage.open(video.path, "rb", block_size=BLOCK_BYTES, **kept)
    mode = video.stat().st_mode
    if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):  # Opening a pipe would wait without end.
        raise VideoError("it is not a file")
    return video.open("rb")


def is_folder(place: Path | Remote) -> bool:
    if isinstance(place, Path):
        return os.path.isdir(place)  # noqa: PTH112  # Path's can raise.
    with reaching(place) as storage:
        return storage.isdir(place.path)


def videos_in(
    folder: Path | Remote, *, passed_over: Listener = lambda _: None, skip: Iterable[Path] = ()
) -> Iterator[Path | Remote]:
    """Skip what is hidden, and follow links, but into no folder twice.

    `passed_over` is told of each other file, hidden entry and empty subfolder. `skip` names
    local subfolders to stay out of.
    """
    if isinstance(folder, Remote):
        return _walk_storage(folder, passed_over)
    return _walk(folder, {path.resolve() for path in skip}, passed_over)


def with_version(video: Remote) -> Remote:
    with reaching(video) as storage:
        return _described(video, storage.info(video.path)) if storage.exists(video.path) else video


def _walk(folder: Path, seen: set[Path], passed_over: Listener) -> Iterator[Path]:
    seen.add(folder.resolve())
    try:
        names = sorted(os.listdir(folder))  # noqa: PTH208  # Names take less memory than paths.
    except OSError:
        yield folder  # Its record says that it cannot be read, and the batch goes on.
        return
    if not names and len(seen) > 1:
        passed_over(folder)
    for entry in (folder / name for name in names):
        is_hidden = _is_hidden(entry.name)
        if not is_hidden and is_folder(entry):
            if entry.resolve() not in seen:
                yield from _walk(entry, seen, passed_over)
        elif not is_hidden and _is_video(entry.name):
            yield entry
        else:
            passed_over(entry)


def _walk_storage(folder: Remote, passed_over: Listener) -> Iterator[Remote]:
    with reaching(folder) as storage:
        entries = sorted(storage.ls(folder.path, detail=True), key=lambda entry: entry["name"])
    for entry in entries:
        place = Remote(folder.protocol, entry["name"].rstrip("/"))
        is_hidden = _is_hidden(posixpath.basename(place.path))
        if place.path == folder.path.rstrip("/"):
            continue
        if not is_hidden and entry["type"] == "directory":
            yield from _walk_storage(place, passed_over)
        elif not is_hidden and _is_video(place.path):
            yield _described(place, entry)
        else:
            passed_over(place)


def _described(video: Remote, facts: dict[str, Any]) -> Remote:
    """Each store has its own names for an object's tag and time, so all its facts count."""
    lasting = {name: str(fact) for name, fact in facts.items() if "access" not in name.lower()}
    return Remote(video.protocol, video.path, value_hash(lasting)[:32])


def _is_hidden(name: str) -> bool:
    """A NAS and Windows hide their previews and deleted files, but without a dot."""
    return name.startswith(".") or name in ("@eaDir", "#recycle", "@Recycle", "$RECYCLE.BIN")


def _is_video(name: str) -> bool:
    return posixpath.splitext(name)[1].lower() in VIDEO_ENDINGS

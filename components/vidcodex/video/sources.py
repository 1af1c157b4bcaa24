"""Where a video's bytes are: in a file, in object storage, or in memory."""

import io
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from vidcodex.errors import InputError, VideoError
from vidcodex.utils.files import file_stamp

BLOCK_BYTES, BLOCKS_KEPT = 2 << 20, 32


@dataclass(frozen=True)
class Remote:
    """An object in storage, as fsspec names it."""

    protocol: str
    path: str
    version: str = ""  # Changes when the object does.

    def __str__(self) -> str:
        return f"{self.protocol}://{self.path}"

    def __truediv__(self, name: str) -> "Remote":
        return Remote(self.protocol, f"{self.path.rstrip('/')}/{name}")


Video = Path | Remote | bytes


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

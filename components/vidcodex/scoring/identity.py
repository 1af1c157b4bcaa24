"""Know a video's file from one run to the next, however its path is spelled."""

import os
import posixpath
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from vidcodex.scoring.inputs import Job, name_of
from vidcodex.utils.files import value_hash
from vidcodex.video.sources import Remote


class FileKeys:
    """A file's key is its real path. Its aliases find it again when that path changes.

    Args:
        home: The folder of the scores.
    """

    def __init__(self, home: Path) -> None:
        self._real = lru_cache(1024)(os.path.realpath)
        self._home, self._real_home = home, self._real(home)

    @property
    def home(self) -> str:
        return name_of(self._real_home)

    def of_file(self, job: Job) -> str:
        return name_of(self._path(job))

    def of_folder(self, job: Job) -> str:
        return name_of(self._real(self._path(job)))

    def aliases(self, job: Job) -> dict[str, bool]:
        """Give each alias, and whether it is sure enough to be stored."""
        video, path = job.clip.video, self._path(job)
        # Release 0.1.0 had the hash of the spelling or of the real path as its key.
        is_relative = isinstance(video, Path) and not video.is_absolute()
        lasting = [os.path.relpath(str(video), self._home) if is_relative else str(video), path]
        if os.path.isabs(path):  # noqa: PTH117
            lasting.append(os.path.relpath(path, self._real_home))  # Both may move together.
            with suppress(OSError, ValueError):  # Its folder may be renamed, or mounted elsewhere.
                lasting.append(f"{os.lstat(path).st_ino} {released_alias(path, job.version)}")
        aliases = {released_alias(path, job.version): False}
        return aliases | {value_hash(text)[:32]: True for text in lasting}

    def _path(self, job: Job) -> str:
        """A link to a file is not followed: under DVC or git-annex, it changes with the content."""
        video = job.clip.video
        assert not isinstance(video, bytes)
        if isinstance(video, Remote) and video.protocol not in ("file", "local"):
            return str(Remote(video.protocol, posixpath.normpath(video.path)))
        folder, name = os.path.split(video.path if isinstance(video, Remote) else video)
        return str(video) if "\0" in folder else os.path.join(self._real(folder), name)  # noqa: PTH118


def is_another_file(key: str, other_key: str) -> bool:
    """Tell whether both exist, and differ. A link such as today/ names a new folder each day."""
    try:
        return not Path(key).samefile(other_key)
    except OSError, ValueError:
        return False


def released_alias(path: str, version: str) -> str:
    """Give what release 0.1.0 stored of a file that is the same in every spelling."""
    return value_hash(posixpath.basename(path), version)[:32]

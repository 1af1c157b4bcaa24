"""Tell what went wrong in a run, and whether trying again could help."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vidcodex.cache import cache_folder
from vidcodex.errors import DiskFullError, InputError

MIN_FREE_BYTES = 20_000_000
FULL = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "database or disk is full")
NO_ROOM = "There is no room left"


def is_transient(error: object) -> bool:
    return not isinstance(error, InputError | DiskFullError)


@contextmanager
def naming_a_full_disk(project: Path) -> Iterator[None]:
    """Each library fails in its own way on a full disk, and many do not say why."""
    try:
        yield
    except Exception as error:
        if str(error).startswith(NO_ROOM):
            raise DiskFullError(str(error)) from None  # It may have come through the relay.
        places = [p for p in (project, cache_folder(""), Path(tempfile.gettempdir())) if p.exists()]
        free, fullest = min((shutil.disk_usage(place).free, place) for place in places)
        is_likely = free < MIN_FREE_BYTES and not isinstance(error, InputError)
        if is_likely or any(text in str(error) for text in FULL):
            raise DiskFullError(
                f"{NO_ROOM} on the disk that holds {fullest}: {free / 1e6:.0f} MB are free. Make "
                "room and run again, which takes up what was finished. The champion is unharmed."
            ) from error
        raise

"""Name a full disk. Each library fails in its own way on one, and many do not say why."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vidcodex.errors import InputError, VidcodexError
from vidcodex.utils.cache import cache_folder

MIN_FREE_BYTES = 20_000_000
FULL = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "database or disk is full")


@contextmanager
def naming_a_full_disk(project: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        places = [p for p in (project, cache_folder(""), Path(tempfile.gettempdir())) if p.exists()]
        free, fullest = min((shutil.disk_usage(place).free, place) for place in places)
        is_likely = free < MIN_FREE_BYTES and not isinstance(error, InputError)
        if is_likely or any(text in str(error) for text in FULL):
            raise VidcodexError(
                f"There is no room left on the disk that holds {fullest}: {free / 1e6:.0f} MB are "
                "free. Make room and run again, which takes up what was finished. The champion is "
                "unharmed."
            ) from error
        raise

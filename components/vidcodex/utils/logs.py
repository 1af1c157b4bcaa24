"""The log file, which takes the libraries' output and any traceback, and the naming of faults."""

import errno
import os
import shutil
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import BinaryIO

from vidcodex.errors import InputError, TransientError, VidcodexError, is_transient
from vidcodex.utils.cache import cache_folder

MAX_BYTES, OLD_LOGS = 5_000_000, 3
MIN_FREE_BYTES = 20_000_000
FULL = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "database or disk is full")


def open_log(path: Path) -> BinaryIO:
    """Open a log to append to. One that is past MAX_BYTES first becomes `NAME.1`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists() and path.stat().st_size > MAX_BYTES:
        handler = RotatingFileHandler(path, backupCount=OLD_LOGS, delay=True)
        handler.rotator = _copy_and_truncate  # A schedule keeps the file open for months.
        handler.doRollover()
    return path.open("ab", buffering=0)


def note(text: str) -> None:
    """Write a dated heading on stderr, where that is the log."""
    with suppress(OSError):  # On a full disk, the work's own error says more.
        os.write(2, os.fsencode(f"\n== {time.strftime('%F %T')} {text}\n"))


@contextmanager
def recording_failures(log_file: Path) -> Iterator[None]:
    """Print any failure on stderr, which is `log_file`, and raise it as a `VidcodexError`."""
    try:
        yield
    except (VidcodexError, ModuleNotFoundError) as error:  # The command line explains both.
        note(str(error))
        raise
    except Exception as error:
        note(traceback.format_exc())
        kind = TransientError if is_transient(error) else VidcodexError
        raise kind(f"{error!r}\nThe traceback is in {log_file}") from error


@contextmanager
def output_to(log_file: Path) -> Iterator[None]:
    """Divert whatever this process and its children print."""
    screen = {stream: os.dup(stream.fileno()) for stream in (sys.stdout, sys.stderr)}
    with naming_a_full_disk(log_file.parent), open_log(log_file) as file:
        for stream in screen:
            stream.flush()
            os.dup2(file.fileno(), stream.fileno())
    try:
        note(f"vidcodex {' '.join(sys.argv[1:])}")
        with naming_a_full_disk(log_file.parent), recording_failures(log_file):
            yield
    finally:
        for stream, copy in screen.items():
            try:
                stream.flush()
            except OSError:  # What a full disk would not take must not reach the screen.
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
                stream.flush()
            os.dup2(copy, stream.fileno())
            os.close(copy)


def _copy_and_truncate(source: str, target: str) -> None:
    shutil.copyfile(source, target)
    os.truncate(source, 0)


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

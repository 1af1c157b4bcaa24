"""The process that runs DVC for one run, and keeps a `dvc repro` from deleting that run's files."""

import json
import logging
import os
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import psutil
from dvc.exceptions import ReproductionError
from dvc.lock import LockError
from dvc.repo import Repo
from dvc.rwlock import RWLOCK_FILE, rwlock
from dvc.stage.exceptions import StageCmdFailedError
from dvc.utils.serialize import ParseError, load_yaml

from vidcodex import relay
from vidcodex.errors import BusyError, VidcodexError

HOLDER = "vidcodex run"  # As DVC names it to whoever comes second.

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo

    def claim(self) -> None:
        """Any first request takes the claim. This one does no more."""

    def stale_stages(self) -> list[str]:
        return list(self._repo.status(["dvc.yaml"]))

    def reproduce(self, stage: str, force: bool) -> bool:
        """Bring one stage up to date, and tell whether it was not."""
        try:
            return bool(self._repo.reproduce(stage, single_item=True, force=force))
        except ReproductionError as error:
            if isinstance(error.__cause__, StageCmdFailedError):
                status = str(error.__cause__).rpartition(" ")[2]
                raise VidcodexError(f"The stage {stage} ended with status {status}.") from error
            raise

    def has_remote(self) -> bool:
        return bool(self._repo.config["core"].get("remote"))

    def pull(self) -> None:
        """Unlike `dvc pull`, leave alone whatever was changed here, even by deleting a file."""
        self._repo.fetch()
        with self._repo.lock:
            outs = [out for out in self._repo.index.outs if out.use_cache and out.hash_info]
            differing = [out for out in outs if not out.exists or out.changed_checksum()]
            edited = [out for out in differing if out.exists and not _is_saved(out)]
            wanted = [out for out in differing if out not in edited and not out.changed_cache()]
        for out in edited:
            if out.stage.is_data_source:
                log.warning("%s has local changes, so it was not pulled.", out)
        if wanted:
            self._repo.checkout([out.fs_path for out in wanted])

    def push(self) -> None:
        self._repo.push()


def serve() -> None:
    """Answer each request on stdin with a method of `Worker`. The caller has the project's lock."""
    requests = os.fdopen(os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # Or stages would inherit the requests.
    sys.argv = [HOLDER]
    with ExitStack() as stack:
        worker = None
        for line in requests:
            method, *arguments = json.loads(line)
            result = None
            try:
                worker = worker or Worker(_hold(stack))
                result = getattr(worker, method)(*arguments)
            except Exception as error:
                relay.fail(_explained(error))
            relay.answer(result)


def _hold(stack: ExitStack) -> Repo:
    """Claim all outputs. DVC lets our own stages through, and tells others that they are busy."""
    repo = stack.enter_context(Repo(_wait_for_lock=True))
    outputs = [str(Path(repo.root_dir, name)) for name in ("build", "reports")]
    with repo.lock:
        _clear_wreckage(Path(repo.tmp_dir, RWLOCK_FILE), Path(repo.root_dir, "dvc.lock"))
        by_hardlink = repo.config["core"].get("hardlink_lock", False)
        try:
            stack.enter_context(rwlock(repo.tmp_dir, repo.fs, HOLDER, [], outputs, by_hardlink))
        except LockError as error:
            raise BusyError(repo.root_dir) from error
    return repo


def _clear_wreckage(claims: Path, lock_file: Path) -> None:
    """DVC writes both files in place, so a kill or a full disk can leave half of either."""
    if claims.exists():
        text = claims.read_text()
        # DVC trusts a claim while any process has its number, even after a reboot.
        is_dead = HOLDER in text or claims.stat().st_mtime < psutil.boot_time()
        if is_dead or text.count("{") != text.count("}") or not text:
            claims.unlink()
    if lock_file.exists() and not _is_readable(lock_file):
        log.warning("dvc.lock is damaged, so it is made again.")
        lock_file.unlink()


def _is_readable(lock_file: Path) -> bool:
    from dvc.schema import COMPILED_LOCKFILE_SCHEMA
    from voluptuous import Invalid

    try:
        COMPILED_LOCKFILE_SCHEMA(load_yaml(lock_file))
    except (ParseError, Invalid):
        return False
    return True


def _is_saved(out: Any) -> bool:
    """Tell whether what is on disk is a version that DVC has, so that nothing would be lost."""
    return out.cache.exists(out.get_hash().value)


def _explained(error: Exception) -> VidcodexError:
    """DVC puts the cause at the end of a chain."""
    if isinstance(error, VidcodexError):
        return error
    causes: list[BaseException] = [error]
    while causes[-1].__cause__:
        causes.append(causes[-1].__cause__)
    text = ": ".join(str(cause) or repr(cause) for cause in causes)
    return VidcodexError(f"DVC: {text}")

"""DVC: set it up, run its stages under a claim, and find what its cache no longer needs.

Only this module uses DVC's Python API. Much of that is private, so its version is pinned.
"""

import json
import logging
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, chdir, contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest import mock

import psutil
from dvc.exceptions import DvcException
from dvc.lock import LockError
from dvc.repo import Repo, lock_repo
from dvc.rwlock import RWLOCK_FILE, rwlock
from dvc.schema import COMPILED_LOCKFILE_SCHEMA
from dvc.utils.serialize import ParseError, load_yaml
from voluptuous import Invalid

from vidcodex.errors import InputError, TransientError, VidcodexError, busy
from vidcodex.utils.files import read_json, write_json

NO_CALLS_HOME = "[core]\n    analytics = false\n    check_update = false\n"
NO_GIT = "    no_scm = true\n"
OUTPUTS = ("build", "reports")
CLOCK_SLACK_S = 2  # A process's start is known only to the second.

log = logging.getLogger(__name__)
_one_at_a_time = threading.RLock()


def initialise(project: Path) -> None:
    """Make a DVC repository, which uses git if git tracks the folder."""
    if not (project / ".dvc").exists():
        in_git = _tracked_by_git(project)
        with _in_dvc(project):
            Repo.init(no_scm=not in_git, subdir=in_git and not Path(".git").exists()).close()
        (project / ".dvc/config").write_text(NO_CALLS_HOME if in_git else NO_CALLS_HOME + NO_GIT)


def last_output(project: Path, path: Path) -> Path | None:
    """Find an output in its place, or else in the cache: DVC deletes it before its stage runs."""
    if path.exists():
        return path
    with _in_dvc(project), Repo() as repo:
        stages = load_yaml(project / "dvc.lock")["stages"].values()
        outs = (out for stage in stages for out in stage.get("outs", []))
        hashes = (out["md5"] for out in outs if project / out["path"] == path)
        return next(
            filter(Path.exists, (Path(repo.cache.local.oid_to_path(h)) for h in hashes)), None
        )


@contextmanager
def claim(project: Path) -> Iterator[Pipeline]:
    """Claim all outputs, so that a `dvc repro` cannot delete them. Hold the project's lock first.

    DVC lets this process's own stages through, and tells others that the files are busy.
    """
    outputs = [str(project / name) for name in OUTPUTS]
    with ExitStack() as stack:
        with _in_dvc(project), (repo := stack.enter_context(Repo(_wait_for_lock=True))).lock:
            _drop_dead_claims(Path(repo.tmp_dir, RWLOCK_FILE), outputs[0])
            by_hardlink = repo.config["core"].get("hardlink_lock", False)
            held = rwlock(repo.tmp_dir, repo.fs, " ".join(sys.argv), [], outputs, by_hardlink)
            try:
                stack.enter_context(held)
            except LockError as error:
                raise busy(project) from error
        yield Pipeline(repo, project)


class Pipeline:
    def __init__(self, repo: Repo, project: Path) -> None:
        self._repo, self._project = repo, project
        self._stages: list[Any] = []  # Reading dvc.yaml and dvc.lock takes a tenth of a second.
        self.has_remote = bool(repo.config["core"].get("remote"))

    def stage_names(self) -> list[str]:
        with _in_dvc(self._project), lock_repo(self._repo):
            _drop_if_damaged(self._project / "dvc.lock")  # Every run asks this first.
            return [stage.name for stage in self._load()]

    def stale_stages(self) -> list[str]:
        with _in_dvc(self._project), lock_repo(self._repo):
            self._stages = []
            return [stage.name for stage in self._load() if stage.status()]

    def reproduce(self, name: str, execute: Callable[[str, str], None], *, force: bool) -> bool:
        """Do as `dvc repro` does for one stage, but let `execute(command, folder)` run it.

        Its outputs are committed only once that returns, so a kill leaves the stage stale.
        """

        def run(stage: Any, **options: object) -> None:
            for command in stage.cmd if isinstance(stage.cmd, list) else stage.cmd.splitlines():
                execute(command, stage.wdir)

        with _in_dvc(self._project), lock_repo(self._repo), self._repo.scm_context(quiet=True):
            # A failure would leave it with hashes that were never committed.
            stages, self._stages = self._load(), []
            if not (stage := next((stage for stage in stages if stage.name == name), None)):
                raise InputError(f"There is no stage '{name}' in dvc.yaml.")
            with mock.patch("dvc.stage.run.cmd_run", run):
                if ran := bool(stage.reproduce(force=force)):
                    stage.dump(update_pipeline=False)
        self._stages = stages
        return ran

    def pull(self) -> None:
        """Unlike `dvc pull`, leave alone whatever was changed here, even by deleting a file."""
        with _in_dvc(self._project, remote=True), lock_repo(self._repo):
            self._repo.fetch()
            outs = [out for out in self._repo.index.outs if out.use_cache and out.hash_info]
            differing = [out for out in outs if not out.exists or out.changed_checksum()]
            # If DVC has the version that is on disk, nothing would be lost.
            edited = [o for o in differing if o.exists and not o.cache.exists(o.get_hash().value)]
            wanted = [out for out in differing if out not in edited and not out.changed_cache()]
            for out in edited:
                if out.stage.is_data_source:
                    log.warning("%s has local changes, so it was not pulled.", out)
            if wanted:
                self._repo.checkout([out.fs_path for out in wanted])

    def push(self) -> None:
        with _in_dvc(self._project, remote=True):
            self._repo.push()

    def leftovers(self, lock_files: Iterable[Path]) -> list[Path]:
        """List the cached files of earlier builds, but for those that anything else refers to.

        That is the workspace, any git commit, or one of `lock_files`. Unlike `dvc gc`, this takes
        only what the run cache names under build/, so never a user's own data.
        """
        repo, cache = self._repo, self._repo.cache.local
        if not Path(cache.path).resolve().is_relative_to(repo.dvc_dir):  # Others may share it.
            return []

        def files_of(stage: dict[str, Any]) -> set[Path]:
            named = (*stage.get("deps", []), *stage.get("outs", []))
            hashes = [f["md5"] for f in named if "md5" in f and f["path"].startswith("build/")]
            files = {path for h in hashes if (path := Path(cache.oid_to_path(h))).exists()}
            listed = (entry for f in files if f.suffix == ".dir" for entry in read_json(f))
            return files | {Path(cache.oid_to_path(entry["md5"])) for entry in listed}

        with _in_dvc(self._project):
            used = _used_objects(self._project)
            kept = {Path(cache.oid_to_path(h.value)) for hashes in used.values() for h in hashes}
            for lock in lock_files:
                kept = kept.union(*map(files_of, load_yaml(lock)["stages"].values()))
            runs = Path(repo.stage_cache.cache_dir).glob("*/*/[!.]*")
            unused = {run: files_of(load_yaml(run)) - kept for run in runs}
        return [*set[Path]().union(*unused.values()), *filter(unused.get, unused)]

    def _load(self) -> list[Any]:
        self._stages = self._stages or self._repo.stage.load_all("dvc.yaml")
        return self._stages


def _used_objects(project: Path) -> Any:
    """Ask git even if it came after the project, whose settings then say that there is none."""
    config = {"core": {"no_scm": False}} if shutil.which("git") and _tracked_by_git(project) else {}
    with Repo(config=config, _wait_for_lock=True) as repo, repo.lock:
        in_git = not repo.config["core"].get("no_scm") and not repo.scm.no_commits
        return repo.used_objs(all_commits=in_git, all_experiments=in_git, force=True)


def _drop_dead_claims(path: Path, ours: str) -> None:
    """DVC trusts a claim while any process has its number, even after a reboot."""
    try:
        claims, written = json.loads(path.read_text()), path.stat().st_mtime
    except FileNotFoundError, ValueError:  # DVC writes in place, so a kill can leave half.
        path.unlink(missing_ok=True)
        return
    writers, readers = claims.get("write", {}), claims.get("read", {})

    def is_alive(holder: dict[str, Any]) -> bool:
        with suppress(psutil.Error):
            process = psutil.Process(holder["pid"])
            is_same = process.create_time() < written + CLOCK_SLACK_S
            # Only a run claims `ours`, and it would have had the project's lock.
            return is_same and process.status() != "zombie" and holder != writers.get(ours)
        return False

    write = {file: holder for file, holder in writers.items() if is_alive(holder)}
    read = {file: alive for file in readers if (alive := list(filter(is_alive, readers[file])))}
    if (write, read) != (writers, readers):
        write_json(path, {"write": write, "read": read})


def _drop_if_damaged(lock_file: Path) -> None:
    try:
        if lock_file.exists():
            COMPILED_LOCKFILE_SCHEMA(load_yaml(lock_file))
    except ParseError, Invalid:
        log.warning("dvc.lock is damaged, so it is made again.")
        lock_file.unlink()


def _tracked_by_git(folder: Path) -> bool:
    if not any((parent / ".git").exists() for parent in (folder, *folder.parents)):
        return False
    not_ignored = 1
    check = subprocess.run(["git", "check-ignore", "dvc.lock"], cwd=folder, capture_output=True)
    return check.returncode == not_ignored


@contextmanager
def _in_dvc(project: Path, *, remote: bool = False) -> Iterator[None]:
    """DVC works from the current folder. Keep it quiet, and raise its errors as ours."""
    caught, kind = (Exception, TransientError) if remote else (DvcException, VidcodexError)
    with _one_at_a_time, chdir(project), ExitStack() as restoring:
        restoring.callback((logger := logging.getLogger("dvc")).setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)  # This hides its progress bars too.
        try:
            yield
        except caught as error:  # A remote's client has errors of its own.
            causes: list[BaseException] = [error]
            while causes[-1].__cause__:
                causes.append(causes[-1].__cause__)
            raise kind("DVC: " + ": ".join(str(c) or repr(c) for c in causes)) from error

"""Free a project's disk: old versions, the builds that DVC keeps of them, and old logs."""

import shutil
import tempfile
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from vidcodex.ops.addresses import has_registry
from vidcodex.ops.mlflow.tracking import Tracker
from vidcodex.ops.mlflow.versions import Version, Versions
from vidcodex.pipeline.runner import Runner
from vidcodex.project.upgrade import read_stamp
from vidcodex.registry.record import tag_inputs
from vidcodex.utils.cache import cache_folder

# Release 0.1.0 kept these, with no limit. The folders may hold a user's own files too.
HASH = "[0-9a-f]" * 16
RETIRED_CACHES = (f"features/{HASH}", f"parses/{HASH}.db", f"vectors/{HASH}.db")


@dataclass(frozen=True)
class Cleaning:
    """What was removed or, in a dry run, would be."""

    versions: list[int]
    freed_bytes: dict[str, int]  # By what held them.


def clean(runner: Runner, model_name: str, *, keep: int, dry_run: bool) -> Cleaning:
    read_stamp(layout := runner.layout)  # A later release may need what this one would remove.
    old: list[Version] = []
    lock_files: list[Path] = []
    files: dict[str, list[Path]] = {"versions": []}
    with ExitStack() as stack:
        if has_registry(layout.root):
            versions = Versions(Tracker(layout.root, model_name))
            stack.enter_context(versions.held())
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            old = versions.removable(keep=keep)
            files["versions"] = [f for version in old if (f := versions.own_folder(version))]
            # A version that stays can still have its build restored, from its dvc.lock.
            staying = (version for version in versions.all() if version not in old)
            locks = (versions.artifact(v, "dvc.lock", scratch / str(v.number)) for v in staying)
            lock_files = [lock for lock in locks if lock]
        files["DVC's cache"] = runner.pipeline.leftovers(lock_files)
        files["old logs"] = list(layout.log.parent.glob(f"{layout.log.name}.[0-9]"))
        files["unused caches"] = [p for name in RETIRED_CACHES for p in cache_folder("").glob(name)]
        freed = {kind: _bytes_freed(paths) for kind, paths in files.items()}
        if not dry_run:
            if old:
                tag_inputs(versions)  # A person's choice must outlast the version.
            for path in (path for paths in files.values() for path in paths):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            for version in old:  # Last, so that the next cleaning finishes one that is killed.
                versions.remove(version)
    return Cleaning([version.number for version in old], freed)


def _bytes_freed(paths: list[Path]) -> int:
    """A file with a hard link elsewhere frees nothing."""
    stats = [file.stat() for path in paths for file in (path, *path.rglob("*")) if file.is_file()]
    links = Counter((s.st_dev, s.st_ino, s.st_nlink, s.st_size) for s in stats)
    return sum(size for (*_, total, size), found in links.items() if found == total)

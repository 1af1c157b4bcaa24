"""Set DVC up in a project, and run its pipeline through one process that holds it."""

import os
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from importlib import metadata
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from vidcodex.relay import Child

NO_CALLS_HOME = "[core]\n    analytics = false\n    check_update = false\n"


def initialise(project: Path, *, log_file: Path) -> None:
    """Make `project` a DVC repository, which uses git if git tracks the folder."""
    if (project / ".dvc").exists():
        return
    metadata.distribution("dvc")  # In a scoring-only install, fail here and not in a child.
    if not (in_git := _tracked_by_git(project)):
        mode = ["--no-scm"]
    else:
        mode = [] if (project / ".git").exists() else ["--subdir"]
    command = [sys.executable, "-m", "dvc", "init", *mode]
    with Child(command, folder=project, env={}, log_file=log_file) as child:
        child.answer()
    (project / ".dvc" / "config").write_text(NO_CALLS_HOME + "    no_scm = true\n" * (not in_git))


def stage_names(project: Path) -> list[str]:
    """List the stages of dvc.yaml, which names each after those that it depends on."""
    return list(YAML(typ="safe").load(project / "dvc.yaml")["stages"])


class Pipeline(ExitStack):
    """Calls the methods of `dvc_worker.Worker`, in a process that is started again if it dies."""

    def __init__(self, project: Path, *, env: Mapping[str, str], log_file: Path) -> None:
        super().__init__()
        # Stages must run this very installation, whichever environment is active.
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
        self._project, self._env, self._log_file = project, {**env, "PATH": path}, log_file
        self._worker: Child | None = None

    def ask(
        self, method: str, *arguments: object, meanwhile: Callable[[], object] = lambda: None
    ) -> Any:
        if not (self._worker and self._worker.is_running):
            self.close()
            command = [sys.executable, "-m", "vidcodex", "pipeline"]
            worker = Child(command, folder=self._project, env=self._env, log_file=self._log_file)
            self._worker = self.enter_context(worker)
        self._worker.tell(method, *arguments)
        meanwhile()
        return self._worker.answer()


def _tracked_by_git(folder: Path) -> bool:
    if not any((parent / ".git").exists() for parent in (folder, *folder.parents)):
        return False
    not_ignored = 1
    check = subprocess.run(["git", "check-ignore", "dvc.lock"], cwd=folder, capture_output=True)
    return check.returncode == not_ignored

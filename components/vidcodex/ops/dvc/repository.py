"""Make a project a DVC repository."""

import subprocess
import sys
from importlib import metadata
from pathlib import Path

from vidcodex.relay import Child

NO_CALLS_HOME = "[core]\n    analytics = false\n    check_update = false\n"
NO_GIT = "    no_scm = true\n"


def initialise(project: Path, *, log_file: Path) -> None:
    """It uses git if git tracks the folder."""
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
    (project / ".dvc" / "config").write_text(NO_CALLS_HOME if in_git else NO_CALLS_HOME + NO_GIT)


def _tracked_by_git(folder: Path) -> bool:
    if not any((parent / ".git").exists() for parent in (folder, *folder.parents)):
        return False
    not_ignored = 1
    check = subprocess.run(["git", "check-ignore", "dvc.lock"], cwd=folder, capture_output=True)
    return check.returncode == not_ignored

"""Set DVC up in a project, and run its stages."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

from ruamel.yaml import YAML

from vidcodex.relay import run_child

DVC = (sys.executable, "-m", "dvc")
NO_CALLS_HOME = {"core.analytics": "false", "core.check_update": "false"}


def initialise(project: Path, *, log_file: Path) -> None:
    """Make `project` a DVC repository, which uses git if git tracks the folder."""
    if (project / ".dvc").exists():
        return
    if not _tracked_by_git(project):
        mode = ["--no-scm"]
    else:
        mode = [] if (project / ".git").exists() else ["--subdir"]
    for arguments in (["init", *mode], *(["config", *pair] for pair in NO_CALLS_HOME.items())):
        run_child([*DVC, *arguments], folder=project, env={}, log_file=log_file)


def stage_names(project: Path) -> list[str]:
    """List the stages of dvc.yaml, which names each after those that it depends on."""
    return list(YAML(typ="safe").load(project / "dvc.yaml")["stages"])


def reproduce(project: Path, stage: str, *, force: bool, log_file: Path) -> bool:
    """Bring one stage up to date, and tell whether it had to run."""
    # Stages must run this very installation, whichever environment is active.
    env = {"PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])}
    command = [*DVC, "repro", "--single-item", stage, *["--force"] * force]
    return "Running stage" in run_child(command, folder=project, env=env, log_file=log_file)


def _tracked_by_git(folder: Path) -> bool:
    if not any((parent / ".git").exists() for parent in (folder, *folder.parents)):
        return False
    not_ignored = 1
    check = subprocess.run(["git", "check-ignore", "dvc.lock"], cwd=folder, capture_output=True)
    return check.returncode == not_ignored

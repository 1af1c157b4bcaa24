"""Run a project's pipeline through one process that holds it."""

import os
import sys
import sysconfig
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from vidcodex.relay import Child


def stage_names(project: Path) -> list[str]:
    """List the stages of dvc.yaml, which names each after those that it depends on."""
    return list(YAML(typ="safe").load(project / "dvc.yaml")["stages"])


class Pipeline(ExitStack):
    """Calls the methods of `worker.Worker`, in a process that is started again if it dies."""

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

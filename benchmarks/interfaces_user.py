"""Run commands as a user would, each in a new process, and keep what each one cost."""

import os
import shlex
import shutil
import socket
import subprocess
import sys
import sysconfig
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
from cost import Cost, Meter

from vidcodex.utils.cache import cache_folder
from vidcodex.utils.privacy import SWITCHES
from vidcodex.utils.processes import end_session

MAX_START_S = 300
SERVICES = ("MLFLOW_", "PREFECT_", "RAY_")  # A real registry must not get these models.

Needs = dict[str, float]  # The least work that a step takes: names of floors, and shares of each.


@dataclass(frozen=True)
class Step:
    name: str
    cost: Cost
    needs: Needs


class User:
    def __init__(self, folder: Path) -> None:
        if folder.exists():
            sys.exit(f"{folder} exists. Name a new folder.")
        folder.mkdir(parents=True)
        self.folder, self.log, self.steps = folder, folder / "commands.log", list[Step]()
        self.place = folder  # Where commands run.
        self._env = {n: v for n, v in os.environ.items() if not n.startswith(SERVICES)} | {
            **SWITCHES,
            "PREFECT_HOME": str(folder / "prefect"),
            "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]),
            "VIDCODEX_CACHE": str(folder / "cache"),
        }
        self.empty_the_cache()

    def empty_the_cache(self) -> None:
        shutil.rmtree(cache := self.folder / "cache", ignore_errors=True)
        cache.mkdir()
        cache_folder("parsers").mkdir(parents=True, exist_ok=True)
        (cache / "parsers").symlink_to(cache_folder("parsers"))

    def run(self, command: str) -> Cost:
        with self._started(command) as process:
            meter = Meter(process)
            if process.wait():
                sys.exit(f"`{command}` failed. See {self.log}")
            return meter.stop()

    def time(self, name: str, command: str, needs: Needs) -> None:
        self._keep(Step(name, self.run(command), needs))

    def time_python(self, name: str, program: str, needs: Needs) -> None:
        self.time(name, shlex.join(["python", "-c", f"import vidcodex; {program}"]), needs)

    @contextmanager
    def serving(
        self, name: str, command: str, needs: Needs, *, is_ready: Callable[[], bool]
    ) -> Iterator[psutil.Process]:
        """Time a server's start, and yield it."""
        with self._started(command) as process:
            meter, deadline = Meter(process), time.monotonic() + MAX_START_S
            while not is_ready():
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"`{command}` did not start. See {self.log}")
                time.sleep(0.1)
            self._keep(Step(name, meter.stop(), needs))
            yield process

    @contextmanager
    def timing(self, name: str, server: psutil.Process, needs: Needs) -> Iterator[None]:
        meter = Meter(server)
        yield
        self._keep(Step(name, meter.stop(), needs))

    @contextmanager
    def _started(self, command: str) -> Iterator[psutil.Popen]:
        with self.log.open("a") as log:
            log.write(f"\n$ {command}\n")
            log.flush()
            output = {"stdout": log, "stderr": subprocess.STDOUT, "start_new_session": True}
            process = psutil.Popen(shlex.split(command), cwd=self.place, env=self._env, **output)
        try:
            yield process
        finally:
            end_session(process.pid)
            process.wait()

    def _keep(self, step: Step) -> None:
        self.steps.append(step)
        sys.stderr.write(f"{step.cost.seconds:6.1f} s  {step.name}\n")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def answers(url: str) -> bool:
    try:
        with urllib.request.urlopen(url):
            return True
    except OSError:
        return False

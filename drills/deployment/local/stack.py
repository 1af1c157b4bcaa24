"""Start a Compose file's services with its own commands, settings, mounts and health checks."""

import json
import os
import shutil
import subprocess
import time
from contextlib import ExitStack
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Self

from drills.deployment.local.container import Container, Service
from drills.deployment.local.network import Network

STAND_IN = "vidcodex-stand-in"  # For every image that is not ours.
PROGRAMS = ("postgres", "weed")
STARTUP_S = 300


def read_services(folder: Path) -> dict[str, Service]:
    """Have Compose itself check the files in `folder`, and fill in their variables."""
    command = ["docker-compose", "--profile", "*", "config", "--format", "json"]
    text = subprocess.check_output(command, cwd=folder, text=True)
    return json.loads(text.replace("$$", "$"))["services"]


class Stack(ExitStack):
    """One copy of each service, which is not started again if it ends. Needs root."""

    def __init__(self, folder: Path, state: Path) -> None:
        """`folder` holds compose.yaml and .env. `state` gets the volumes and the logs."""
        super().__init__()
        self.services = read_services(folder)
        self.volumes, self.logs = state / "volumes", state / "logs"
        self.containers: dict[str, Container] = {}
        for made in (self.volumes, self.logs):
            made.mkdir(parents=True, exist_ok=True)
        self.network = Network(self.services, self.logs)

    def __enter__(self) -> Self:
        self.enter_context(self.network)
        for name, service in self.services.items():
            for port in service.get("ports", []):
                self.network.publish(name, port)
        self.callback(self.down)
        return self

    def up(self) -> None:
        """Start what is not running, each service once those that it depends on are healthy."""
        lasting = {name: s for name, s in self.services.items() if not s.get("profiles")}
        order = TopologicalSorter({name: s.get("depends_on", ()) for name, s in lasting.items()})
        order.prepare()
        starting, deadline = set[str](), time.monotonic() + STARTUP_S
        while order.is_active():
            for name in order.get_ready():
                if name not in self.containers:
                    self.containers[name] = self.create(name, lasting[name])
                if not self.containers[name].processes():
                    self.containers[name].start()
                starting.add(name)
            time.sleep(1)
            healthy = {name for name in starting if self.containers[name].is_healthy()}
            order.done(*healthy)
            starting -= healthy
            if time.monotonic() > deadline:
                raise TimeoutError(f"Not healthy: {', '.join(starting)}. See {self.logs}")

    def down(self) -> None:
        """Stop and remove the containers, the last first. The volumes stay."""
        while self.containers:
            self.containers.popitem()[1].close()

    def create(self, host: str, service: Service) -> Container:
        """Make a container at `host`'s address. The caller closes it."""
        is_ours = service["image"].startswith("vidcodex")
        container = Container(
            host,
            service if is_ours else {**service, "image": STAND_IN},
            network=self.network.inside(host),
            log=self.logs / f"{host}.log",
        )
        for target, source in self.network.files.items():
            container.mount(source, target, read_only=True)
        if not is_ours:
            _lend_programs(container)
        for mount in service.get("volumes", []):
            source = Path(mount["source"])
            if mount["type"] == "volume":
                source = self.volumes / source
                _make_volume(source, like=container.path(mount["target"]))
            container.mount(source, mount["target"], read_only=mount.get("read_only", False))
        return container


def _make_volume(folder: Path, *, like: Path) -> None:
    """Docker gives a new volume the owner and content of the folder that it covers."""
    if not folder.exists() and like.exists():
        subprocess.run(["cp", "--archive", like, folder], check=True)
    folder.mkdir(exist_ok=True)


def _lend_programs(container: Container) -> None:
    found = [shutil.which(name) for name in PROGRAMS]
    if not all(found):
        raise RuntimeError(f"Put conda-forge's {' and '.join(PROGRAMS)} on PATH.")
    for prefix in {Path(path).resolve().parents[1] for path in found if path}:
        container.mount(prefix, str(prefix), read_only=True)
        container.env["PATH"] += f"{os.pathsep}{prefix}/bin"

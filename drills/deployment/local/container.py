"""One service's processes, which see only its image and mounts, and run as its user."""

import json
import shutil
import signal
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import psutil

from drills.deployment.local.network import WITH_PARENT

Service = dict[str, Any]  # As `docker compose config` gives it.


class Container(ExitStack):
    def __init__(self, name: str, service: Service, *, network: list[str], log: Path) -> None:
        """`network` is the words that put a command on this container's interface."""
        super().__init__()
        self.name, self.service, self.log, self.network = name, service, log, network
        self._mounts: list[str] = []
        self._process: subprocess.Popen[bytes] | None = None

        copy = _buildah("from", "--pull-never", service["image"])
        self.callback(_buildah, "rm", copy)
        self.callback(self.stop)
        self.root = Path(_buildah("mount", copy))
        self._image = json.loads(_buildah("inspect", copy))["OCIv1"]["config"]
        self.env = dict(pair.split("=", 1) for pair in self._image["Env"])
        self.env |= {"HOSTNAME": name, **service.get("environment", {})}

    def mount(self, source: Path | str, target: str, *, read_only: bool = False) -> None:
        self.path(target).parent.mkdir(parents=True, exist_ok=True)  # Or only root could enter.
        self._mounts += ["--ro-bind" if read_only else "--bind", str(source), target]

    def path(self, inside: str) -> Path:
        return self.root / inside.lstrip("/")

    def start(self) -> None:
        with self.log.open("a") as log:
            self._process = subprocess.Popen(
                self._sandboxed(self.service.get("command") or []),
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C is for us, who stop the services in order.
            )

    def run(self, *command: str, **streams: Any) -> subprocess.CompletedProcess[Any]:
        """Like `docker compose run`. The streams are those of `subprocess.run`."""
        return subprocess.run(self._sandboxed(command), env=self.env, **streams)

    def exec(self, *command: str) -> subprocess.CompletedProcess[str]:
        """Like `docker compose exec`."""
        enter = _tool(
            "nsenter", "--target", str(self.processes()[0].pid), "--all", "--root", "--wd"
        )
        words = [*enter, *self._as_user(), *command]
        return subprocess.run(words, env=self.env, input="", capture_output=True, text=True)

    def processes(self) -> list[psutil.Process]:
        """The first is the container's own process number 1."""
        if not self._process or self._process.poll() is not None:
            return []
        return psutil.Process(self._process.pid).children(recursive=True)

    def is_healthy(self) -> bool:
        if not self._process or self._process.poll() is not None:
            raise RuntimeError(f"{self.name} has ended:\n{self.log.read_text()[-3000:]}")
        kind, *test = self.service["healthcheck"]["test"]
        shell = ["sh", "-c"] if kind == "CMD-SHELL" else []
        is_set_up = any(process.name() != "bwrap" for process in self.processes()[:1])
        return is_set_up and self.exec(*shell, *test).returncode == 0

    def stop(self, *, kill: bool = False) -> None:
        """When its first process ends, the kernel ends all the others."""
        for name in [self.service.get("stop_signal", "SIGTERM")] * (not kill) + ["SIGKILL"]:
            if self._process and (processes := self.processes()):
                with suppress(psutil.NoSuchProcess, subprocess.TimeoutExpired):
                    processes[0].send_signal(signal.Signals[name])
                    self._process.wait(60 if "stop_grace_period" in self.service else 10)

    def _sandboxed(self, command: Sequence[str]) -> list[str]:
        entrypoint = self.service.get("entrypoint") or self._image.get("Entrypoint", [])
        shm = ["--size", str(self.service.get("shm_size", 64 << 20)), "--perms", "1777"]
        return [
            *_tool(*WITH_PARENT),
            *_tool(*self.network),
            *_tool("bwrap", "--die-with-parent", "--as-pid-1", "--unshare-pid", "--unshare-ipc"),
            *["--unshare-uts", "--hostname", self.name, "--bind", str(self.root), "/"],
            *["--proc", "/proc", "--ro-bind", "/sys", "/sys", "--dev", "/dev"],
            *[*shm, "--tmpfs", "/dev/shm", *self._mounts],
            *["--chdir", self._image.get("WorkingDir") or "/", *self._as_user()],
            *entrypoint,
            *command,
        ]

    def _as_user(self) -> list[str]:
        user, group = (self.service.get("user") or self._image.get("User") or "0:0").split(":")
        powers = ["--bounding-set", "-all"] if self.service.get("cap_drop") else []
        identity = ["--reuid", user, "--regid", group, "--clear-groups"]
        return [*WITH_PARENT, *identity, *powers, "--no-new-privs"]


def _tool(name: str, *arguments: str) -> list[str]:
    """Find a program on our PATH, since the command gets the image's."""
    return [shutil.which(name) or name, *arguments]


def _buildah(*arguments: str) -> str:
    return subprocess.check_output(["buildah", *arguments], text=True).strip()

"""Run a project's stages: ask DVC whether each is stale, and run it in a fork if it is."""

import logging
import os
import pkgutil
import subprocess
import sysconfig
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from vidcodex.errors import InputError, TransientError, VidcodexError, busy
from vidcodex.params import read_params
from vidcodex.pipeline.definition import LAUNCHER, STAGES, require_current
from vidcodex.pipeline.layout import Layout
from vidcodex.utils.files import read_json, write_json
from vidcodex.utils.fork_server import ForkServer

if TYPE_CHECKING:
    from vidcodex.ops.dvc import Pipeline

# What the fork server imports ahead of its use: for any run, while Prefect starts, and during the
# first stage that has work to do. Each list uses a core that would otherwise wait.
ALWAYS = ("vidcodex.pipeline.prepare", "mlflow", "mlflow.store.tracking.sqlalchemy_store")
FOR_SEARCH = ("torch", "vidcodex.ops.ray.tune", "scipy.stats")
FOR_THE_REST = ("torch", "torch._dynamo", "onnx", "vidcodex.pipeline.evaluate")

log = logging.getLogger(__name__)


class Runner:
    """One run's hold on a project. Each step says how it went."""

    def __init__(self, layout: Layout, pipeline: Pipeline, server: ForkServer) -> None:
        self.layout, self.pipeline, self.server = layout, pipeline, server

    def reproduce(self, name: str, fixed: Mapping[str, object] = {}) -> None:
        """Bring one stage up to date. `fixed` holds the parameters that are set for this run."""

        def execute(command: str, folder: str) -> None:
            if command == f"{LAUNCHER} stage {name}":
                later = () if name == "prepare" else FOR_THE_REST
                self.server.call(f"{__name__}:run_stage", self.layout, name, preload=later)
            else:
                self.server.call(f"{__name__}:run_command", command, folder, dict(os.environ))
            if name == "prepare":
                write_json(self.layout.fixed, dict(fixed))

        started = time.monotonic()
        # DVC cannot see a video appear or vanish, or a new library. `prepare` can, in a second.
        ran = self.pipeline.reproduce(name, execute, force=name == "prepare")
        if name == "features" and self.has_recovered_clips():
            ran = self.pipeline.reproduce(name, execute, force=True)
        if name == "prepare" and fixed:
            (self.layout.watched / "table/stale").touch()  # Or `dvc repro` would keep the values.
        log_step(name, started if ran else None)

    def has_recovered_clips(self) -> bool:
        """Tell whether a clip that `features` left out can be read now. DVC cannot see that."""
        is_any_left_out = 0 in read_json(self.layout.extraction)["durations_s"]
        function = "vidcodex.pipeline.features:has_recovered_clips"
        return is_any_left_out and self.server.call(function, self.layout)

    def sync(self, direction: str) -> None:
        """Pull or push, if there is a DVC remote."""
        started = time.monotonic()
        if self.pipeline.has_remote:
            getattr(self.pipeline, direction)()
            log_step(direction, started)


@contextmanager
def hold(layout: Layout) -> Iterator[Runner]:
    """Keep other runs out of the project, whether they come from vidcodex or from DVC."""
    with exclusive(layout, "run"), ForkServer(layout.root, layout.log) as server:
        server.preload(*ALWAYS)

        from vidcodex.ops.dvc import claim

        with claim(layout.root) as pipeline, server:  # Its forks end before the claim does.
            yield Runner(layout, pipeline, server)


@contextmanager
def exclusive(layout: Layout, activity: str) -> Iterator[None]:
    """Take a lock, which the system frees when its holder dies."""
    try:
        lock = FileLock(layout.locks / activity).acquire(blocking=False)
    except Timeout:
        raise busy(layout.root, activity) from None
    with lock:
        yield


def require_stage(name: str) -> None:
    if name not in STAGES:
        raise InputError(
            f"There is no stage '{name}'. Choose from: {', '.join(STAGES)}.\n"
            "If an earlier release had it, type `vidcodex upgrade`."
        )


def run_stage(layout: Layout, name: str) -> None:
    """Run one stage in this process, for a run's fork and for `dvc repro` alike."""
    require_current(layout)
    require_stage(name)
    if name != "prepare":  # Only that stage notes a new version, and DVC may have skipped it.
        built = {n: int(found["version"]) for n, found in read_json(layout.versions).items()}
        if built != {n: stage.version.number for n, stage in STAGES.items()}:
            raise InputError("build/ is from another release. Type `vidcodex run`.")
    before, function = _settings(layout), f"{__package__}.{STAGES[name].module}:{name}"
    pkgutil.resolve_name(function)(layout, read_params(layout.params))
    # DVC reads them only now, and would record new settings for the old ones' outputs.
    if _settings(layout) != before:
        raise TransientError(
            f"The settings were edited during the stage {name}, so it must run again."
        )


def run_command(command: str, folder: str, env: dict[str, str]) -> None:
    """Run a stage that the user added or changed, with this installation first on the PATH."""
    env["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), env.get("PATH", os.defpath)])
    shell = env.get("SHELL") or "/bin/sh"
    if status := subprocess.run([shell, "-c", command], cwd=folder, env=env).returncode:
        kind = TransientError if status < 0 else VidcodexError
        raise kind(f"`{command}` ended with status {status}. Its output is in logs/vidcodex.log.")


def log_step(name: str, started: float | None) -> None:
    log.info("%-9s %s", name, f"{time.monotonic() - started:.0f} s" if started else "unchanged")


def _settings(layout: Layout) -> object:
    params = read_params(layout.params).model_dump(exclude={"promotion", "registry"})
    return params, layout.curation.exists() and layout.curation.read_bytes()

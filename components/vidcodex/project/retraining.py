"""One run's hold on a project, and its steps. Each step says how it went."""

import json
import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from filelock import FileLock, Timeout

from vidcodex.errors import BusyError, InputError
from vidcodex.files import file_hash
from vidcodex.ops.addresses import has_registry
from vidcodex.ops.dvc.pipeline import Pipeline
from vidcodex.params import Params
from vidcodex.project.scaffold import link_launcher
from vidcodex.promotion.ruling import Ruling
from vidcodex.stages import FIXED
from vidcodex.stages.layout import Layout
from vidcodex.stages.watch import mark_stale

log = logging.getLogger(__name__)


class Retraining:
    def __init__(self, layout: Layout, pipeline: Pipeline, *, has_fixed: bool) -> None:
        self._layout, self._pipeline, self._has_fixed = layout, pipeline, has_fixed

    def pull(self) -> None:
        self._sync("pull")

    def push(self) -> None:
        self._sync("push")

    def reproduce(self, stage: str) -> None:
        started = time.monotonic()
        # DVC cannot see a video appear or vanish. `prepare` can, and takes a second.
        ran = self._pipeline.ask("reproduce", stage, stage == "prepare", meanwhile=_load_mlflow)
        if stage == "prepare" and self._has_fixed:
            mark_stale(self._layout)  # Or a later `dvc repro` would keep this run's parameters.
        _log_step(stage, started if ran else None)

    def register(self, params: Params) -> Ruling:
        started = time.monotonic()
        # Data that came meanwhile can wait. But stages that ran on different settings do not fit.
        if stale := [name for name in self._pipeline.ask("stale_stages") if name != "prepare"]:
            raise InputError(
                f"Nothing is registered, since the stage {stale[0]} is out of date: its settings "
                "or files were changed during the run. Run again."
            )

        from vidcodex.promotion.register import Registrar

        ruling = Registrar(self._layout, params).register()
        _log_step("register", started)
        return ruling

    def settled(self, params: Params) -> Ruling | None:
        """Give the ruling if a whole run would change nothing."""
        if not has_registry(self._layout.root) or self._pipeline.ask("stale_stages"):
            return None
        before = file_hash(self._layout.dvc_lock)
        self.pull()
        self.reproduce("prepare")
        if file_hash(self._layout.dvc_lock) != before:
            return None
        self.push()

        from vidcodex.promotion.register import Registrar

        return Registrar(self._layout, params).settled()

    def _sync(self, direction: str) -> None:
        started = time.monotonic()
        if self._pipeline.ask("has_remote"):
            self._pipeline.ask(direction)
            _log_step(direction, started)


@contextmanager
def hold(layout: Layout, fixed: Mapping[str, object]) -> Iterator[Retraining]:
    env = {FIXED: json.dumps(dict(fixed))}
    with alone(layout, "run"), Pipeline(layout.root, env=env, log_file=layout.log) as pipeline:
        pipeline.ask("claim")
        link_launcher(layout)
        yield Retraining(layout, pipeline, has_fixed=bool(fixed))


@contextmanager
def alone(layout: Layout, name: str, *, activity: str = "run") -> Iterator[None]:
    """Take a lock, which the system frees when its holder dies."""
    try:
        lock = FileLock(layout.locks / name).acquire(blocking=False)
    except Timeout:
        raise BusyError(layout.root, activity) from None
    with lock:
        yield


def _load_mlflow() -> None:
    """That takes seconds, which are better spent while a stage runs than after the last."""
    import vidcodex.promotion.register  # noqa: F401


def _log_step(name: str, started: float | None) -> None:
    log.info("%-9s %s", name, f"{time.monotonic() - started:.0f} s" if started else "unchanged")

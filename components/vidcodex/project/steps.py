"""The steps that a project's flow takes, each as a Prefect task."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path

from vidcodex import errors
from vidcodex.errors import InputError
from vidcodex.pipeline.layout import Layout
from vidcodex.pipeline.runner import Runner, log_step
from vidcodex.project.driver import check_settings, flow_runner, hold_for_run, preflight_run
from vidcodex.project.summary import RunSummary
from vidcodex.registry.result import PromotionResult
from vidcodex.utils.logs import naming_a_full_disk

log = logging.getLogger(__name__)


class FlowSteps:
    """The part of `Project` that flows/retrain.py calls."""

    is_transient = staticmethod(errors.is_transient)

    def __init__(self, folder: Path) -> None:
        self.folder, self.layout = folder, Layout(folder)
        self._runner: Runner | None = None
        self._fixed: Mapping[str, object] = {}
        self._summary = RunSummary()

    @contextmanager
    def retraining(self, fixed: Mapping[str, object] | None = None) -> Iterator[list[str]]:
        """Hold the project for one run, and yield its stages in order. Flows call this."""
        self._summary, self._fixed, held = RunSummary(), fixed or {}, flow_runner.get()
        with self._summary.listening(self.layout), naming_a_full_disk(self.folder):
            check_settings(self.layout, self._fixed)
            is_here = held and held.layout.root == self.folder
            with (
                nullcontext(held) if held and is_here else hold_for_run(self.layout) as self._runner
            ):
                self.layout.failure.write_text("It is under way, or was killed.")
                try:
                    yield self._runner.pipeline.stage_names()
                finally:
                    self._runner = None

    def pull(self) -> None:
        """Try MLflow and the backbone, and fetch from any DVC remote, never over local changes."""
        with self._step() as runner:
            if runner is not flow_runner.get():  # `run` has done it, before it started Prefect.
                preflight_run(runner)
            runner.sync("pull")

    def reproduce(self, stage: str) -> None:
        """Run a stage of dvc.yaml, unless it is up to date."""
        with self._step() as runner:
            runner.reproduce(stage, self._fixed)

    def push(self) -> None:
        """Send the outputs to the DVC remote, if there is one."""
        with self._step() as runner:
            runner.sync("push")

    def register(self) -> PromotionResult:
        """Register the bundle in build/model, and promote it if it passes the gates."""
        started = time.monotonic()
        with self._step() as runner:
            # Data that came meanwhile can wait. Stages that ran on different settings do not fit.
            if stale := [name for name in runner.pipeline.stale_stages() if name != "prepare"]:
                raise InputError(
                    f"Nothing is registered, since the stage {stale[0]} is out of date: its "
                    "settings or files were changed during the run. Run again."
                )
            result = runner.server.call("vidcodex.registry.register:register", self.layout)
        log_step("register", started)
        self._summary.conclude(result)
        return result

    def summary(self) -> str:
        """Tell how the last `retraining` went, in Markdown."""
        return self._summary.markdown()

    @contextmanager
    def _step(self) -> Iterator[Runner]:
        if not self._runner:
            raise InputError("A run's steps must be taken within `with project.retraining():`.")
        try:
            with naming_a_full_disk(self.folder):
                yield self._runner
        except Exception as error:
            if self.is_transient(error):
                log.warning("%s", error)  # If a second try succeeds, nothing else would tell.
            raise

"""Record runs in MLflow: at MLFLOW_TRACKING_URI if it is set, else in the project's own file."""

import os
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Metric, Param

from vidcodex.files import cache_folder, value_hash

DATABASE, ARTIFACTS = "mlflow.db", "mlruns"


def tracking_uri(project: Path) -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{project / DATABASE}"


def has_store(project: Path) -> bool:
    return bool(os.environ.get("MLFLOW_TRACKING_URI")) or (project / DATABASE).exists()


class Tracker:
    """Every call names its run, so that MLflow's global state neither matters nor changes."""

    def __init__(self, project: Path, name: str = "vidcodex") -> None:
        self.name, self._project, self.uri = name, project, tracking_uri(project)
        self.registry_uri = os.environ.get("MLFLOW_REGISTRY_URI") or self.uri
        self.outer_run = os.environ.get("MLFLOW_RUN_ID")  # Set by `mlflow run`.
        # Processes that create the database at the same time crash.
        with FileLock(cache_folder("locks") / value_hash(self.uri)):
            self.client = MlflowClient(self.uri, self.registry_uri)

    @contextmanager
    def run(self, name: str, *, parent: str | None = None) -> Iterator[str]:
        """Open a run, and yield its id. Under `mlflow run`, one with no parent is that run."""
        if not parent and self.outer_run:
            yield self.outer_run
            return
        experiment = (
            self.client.get_run(parent).info.experiment_id if parent else self._experiment()
        )
        tags = {"mlflow.parentRunId": parent} if parent else {}
        run_id = self.client.create_run(experiment, run_name=name, tags=tags).info.run_id
        status = "FAILED"
        try:
            yield run_id
            status = "FINISHED"
        finally:
            if self.client.get_run(run_id).info.status == "RUNNING":
                self.client.set_terminated(run_id, status)

    def fail(self, run_id: str, reason: str) -> None:
        self.client.set_tag(run_id, "error", reason[-2000:])
        self.client.set_terminated(run_id, "FAILED")

    def log(
        self,
        run_id: str,
        *,
        params: Mapping[str, object] = {},
        metrics: Mapping[str, float] = {},
        losses: Sequence[float] = (),
    ) -> None:
        now = round(time.time() * 1000)
        points = [Metric(name, value, now, 0) for name, value in metrics.items()]
        points += [Metric("loss", loss, now, epoch) for epoch, loss in enumerate(losses, start=1)]
        self.client.log_batch(run_id, points, [Param(k, str(v)) for k, v in params.items()])

    def _experiment(self) -> str:
        if found := self.client.get_experiment_by_name(self.name):
            return found.experiment_id
        is_local = self.uri.startswith("sqlite:")
        location = (self._project / ARTIFACTS).as_uri() if is_local else None
        return self.client.create_experiment(self.name, artifact_location=location)


def serve_ui(project: Path, uri: str, *, port: int) -> NoReturn:
    """Become the MLflow server of this project, on loopback."""
    os.chdir(project)
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"  # With it, start-up takes 44 s.
    store = ["--backend-store-uri", uri, "--no-serve-artifacts"]
    listen = ["--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    os.execv(sys.executable, [sys.executable, "-m", "mlflow", "server", *store, *listen])

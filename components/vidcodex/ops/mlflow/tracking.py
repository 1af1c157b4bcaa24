"""Record runs in MLflow: at MLFLOW_TRACKING_URI if it is set, else in the project's own file."""

import os
import re
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any, NoReturn, cast
from urllib.parse import unquote, urlparse

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.artifacts import download_artifacts, list_artifacts
from mlflow.entities import Metric, Param, Run, RunTag
from mlflow.exceptions import MlflowException

from vidcodex.errors import InputError, NotInMlflowError, TransientError
from vidcodex.ops.addresses import registry_uri, tracking_uri
from vidcodex.ops.mlflow import local_store
from vidcodex.search.results import Trial
from vidcodex.utils.cache import cache_folder
from vidcodex.utils.files import value_hash

NOT_FOUND = ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE")  # The second, for an alias.
REFUSED = ("UNAUTHENTICATED", "PERMISSION_DENIED")
PARENT = "mlflow.parentRunId"
MAX_RUNS = 50_000  # The most that MLflow lists at once.
AS_TRAINING = {"mlflow.experimentKind": "custom_model_development"}  # Or the UI opens on traces.
AWAITS = "awaits_registration"  # A tag that holds the search's key.
STORAGE_CLIENTS = {
    **dict.fromkeys(["s3", "r2", "b2"], "boto3"),
    "gs": "google-cloud-storage",
    "wasbs": "azure-storage-blob",
    "abfss": "azure-storage-file-datalake",
    "sftp": "pysftp",
}
SYMBOLS = {"concepts.lambda": "λ", "concepts.alpha": "α", "concepts.gamma": "γ", "train.beta": "β"}


def without_password(text: str) -> str:
    return re.sub(r"//[^/\s]*@", "//", text)


def require_storage_client(uri: str) -> None:
    """MLflow imports the library for a place's files only as it first reads or writes one."""
    if client := STORAGE_CLIENTS.get(urlparse(uri).scheme):
        try:
            metadata.distribution(client)
        except metadata.PackageNotFoundError:
            raise InputError(
                f"MLflow keeps its files in {without_password(uri)}, which needs {client} on this "
                f"machine. Type `pip install {client}`."
            ) from None


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except MlflowException as error:
        text = f"MLflow: {without_password(error.message)}"
        if error.error_code in REFUSED:
            remedy = "Check MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD."
            raise InputError(f"{text}\n{remedy}") from None
        raise (NotInMlflowError if error.error_code in NOT_FOUND else TransientError)(
            text
        ) from None


class Explained:
    """Stands in for a client, each of whose methods then raises our errors."""

    def __init__(self, client: object) -> None:
        self._client = client

    def __getattr__(self, name: str) -> Any:
        return explained()(getattr(self._client, name))


class Tracker:
    """Every call names its run, so that MLflow's global state neither matters nor changes."""

    def __init__(self, project: Path, name: str = "vidcodex") -> None:
        self.name, self._project = name, project
        self.uri, self.registry_uri = tracking_uri(project), registry_uri(project)
        self.outer_run = os.environ.get("MLFLOW_RUN_ID")  # Set by `mlflow run`.
        # Processes that create the database at the same time crash.
        with FileLock(cache_folder("locks") / value_hash(self.uri)), explained():
            if self.uri == local_store.uri(project):
                local_store.make_ready(project)
            self.client = cast(MlflowClient, Explained(MlflowClient(self.uri, self.registry_uri)))

    @contextmanager
    def run(
        self, name: str, *, parent: str | None = None, resume: str | None = None
    ) -> Iterator[str]:
        """Open a run, and yield its id. Under `mlflow run`, one with no parent is that run."""
        if not parent and self.outer_run:
            yield self.outer_run
            return
        if run_id := resume:
            self.client.update_run(run_id, "RUNNING")
        else:
            experiment = self.experiment_of(parent) if parent else self.experiment()
            tags = {PARENT: parent} if parent else {}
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
        tags: Mapping[str, str] = {},
        losses: Sequence[float] = (),
    ) -> None:
        now = round(time.time() * 1000)
        points = [Metric(name, value, now, 0) for name, value in metrics.items()]
        points += [
            Metric("train_loss", loss, now, epoch) for epoch, loss in enumerate(losses, start=1)
        ]
        settings = [Param(name, str(value)) for name, value in params.items()]
        self.client.log_batch(run_id, points, settings, [RunTag(*tag) for tag in tags.items()])

    @explained()
    def listing(self, uri: str) -> list[str]:
        require_storage_client(uri)
        return [Path(file.path).name for file in list_artifacts(uri, tracking_uri=self.uri)]

    @explained()
    def download(self, uri: str, folder: Path) -> Path:
        require_storage_client(uri)
        stores = {"tracking_uri": self.uri, "registry_uri": self.registry_uri}
        return Path(download_artifacts(uri, dst_path=str(folder), **stores))

    def children(self, run_id: str) -> list[Run]:
        experiments, query = [self.experiment_of(run_id)], f"tags.{PARENT} = '{run_id}'"
        return self.client.search_runs(experiments, query, max_results=MAX_RUNS)

    def local_folder(self, run_id: str) -> Path | None:
        """Give the folder that holds a run's files, if that is in the project's own store."""
        place = urlparse(self.client.get_run(run_id).info.artifact_uri)
        folder, store = Path(unquote(place.path)).parent, self._project / local_store.ARTIFACTS
        is_here = place.scheme in ("", "file") and folder.is_relative_to(store)
        return folder if is_here and folder.name == run_id and folder.is_dir() else None

    def experiment_of(self, run_id: str) -> str:
        return self.client.get_run(run_id).info.experiment_id

    def experiment(self) -> str:
        if found := self.client.get_experiment_by_name(self.name):
            if found.lifecycle_stage != "active":
                raise InputError(
                    f"The MLflow experiment {self.name} has been deleted. Bring it back with "
                    f"`mlflow experiments restore -x {found.experiment_id}`."
                )
            return found.experiment_id
        is_local = self.uri.startswith("sqlite:")
        location = (self._project / local_store.ARTIFACTS).as_uri() if is_local else None
        return self.client.create_experiment(self.name, location, AS_TRAINING)


def serve_ui(project: Path, uri: str, *, port: int) -> NoReturn:
    """Become the MLflow server of this project, on loopback."""
    os.chdir(project)
    Tracker(project)  # The store may be missing, or may have moved.
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"  # With it, start-up takes 44 s.
    os.environ["MLFLOW_BACKEND_STORE_URI"] = uri  # Any user can read a command line.
    listen = ["--host", "127.0.0.1", "--port", str(port), "--workers", "1", "--no-serve-artifacts"]
    os.execv(sys.executable, [sys.executable, "-m", "mlflow", "server", *listen])


class RetrainingRun:
    """The one run of a retraining. The search opens it, and registration completes it."""

    def __init__(self, tracker: Tracker, run_id: str) -> None:
        self._tracker, self.id = tracker, run_id
        ended = (run for run in tracker.children(run_id) if "ending" in run.data.tags)
        self.recorded = {int(run.data.tags["trial"]) for run in ended}

    def add_trials(self, trials: Iterable[Trial]) -> None:
        """Nest those that are not here yet. Each has only the parameters that tell it apart."""
        for trial in trials:
            if trial.number in self.recorded:
                continue
            values = (f"{SYMBOLS.get(name, name)} {v:.3g}" for name, v in trial.values.items())
            name = f"trial {trial.number:02}: {', '.join(values)}"
            with self._tracker.run(name, parent=self.id) as run:
                tags = {"trial": str(trial.number), "ending": trial.status}
                self._tracker.log(
                    run, params=trial.values, metrics=trial.metrics, tags=tags, losses=trial.losses
                )
                if trial.error:
                    self._tracker.fail(run, trial.error)
            self.recorded.add(trial.number)

    def close(self, name: str) -> None:
        self._tracker.client.update_run(self.id, name=name)
        self._tracker.client.delete_tag(self.id, AWAITS)


@contextmanager
def retraining_run(
    tracker: Tracker, key: str, params: Mapping[str, object] = {}
) -> Iterator[RetrainingRun]:
    """Go on with the run that the search `key` began, even one that was killed, or start one."""
    begun = (
        run.info.run_id
        for run in tracker.client.search_runs([tracker.experiment()], f"tags.{AWAITS} = '{key}'")
        # MLflow never changes a parameter that it has been given.
        if all(run.data.params.get(name, str(v)) == str(v) for name, v in params.items())
    )
    with tracker.run("retraining", resume=next(begun, None)) as run_id:
        tracker.log(run_id, params=params, tags={AWAITS: key})
        yield RetrainingRun(tracker, run_id)

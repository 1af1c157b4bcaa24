"""What flows and Python programs do with a project."""

import logging
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vidcodex import errors
from vidcodex.concepts.curation import read_curation
from vidcodex.errors import InputError, UnreachableError, VidcodexError
from vidcodex.ops.addresses import has_registry
from vidcodex.params import Params, read_params
from vidcodex.pipeline.definition import require_current
from vidcodex.pipeline.layout import Layout
from vidcodex.pipeline.runner import FOR_SEARCH, Runner, exclusive, hold, log_step
from vidcodex.project.preflight import backbones_to_export, preflight
from vidcodex.project.scaffold import link_launcher, require_plain_path
from vidcodex.project.summary import RunSummary
from vidcodex.project.upgrade import FileUpdate, upgrade
from vidcodex.registry.result import PromotionResult
from vidcodex.utils import processes
from vidcodex.utils.files import PathLike, file_hash, read_json
from vidcodex.utils.fork_server import ForkServer
from vidcodex.utils.logs import naming_a_full_disk

if TYPE_CHECKING:
    import pandas as pd

    from vidcodex.data.validate import Check
    from vidcodex.ops.mlflow.versions import Versions
    from vidcodex.project.clean import Cleaning
    from vidcodex.registry.history import History

log = logging.getLogger(__name__)
_flow_runner: ContextVar[Runner | None] = ContextVar("runner", default=None)  # From `run`.


@dataclass(frozen=True)
class Outcome(PromotionResult):
    """The result of a run. The metrics and pages are those of `version`, champion or not."""

    metrics: dict[str, Any]
    report: Path
    vocabulary_page: Path

    def to_frame(self) -> pd.DataFrame:
        """Give a row for the model and for each baseline, and a column for each metric."""
        import pandas as pd

        rows = {name: value for name, value in self.metrics.items() if isinstance(value, dict)}
        return pd.DataFrame.from_dict(rows, orient="index")


class Project:
    """A folder that `vidcodex.init` made, with its parameters, pipeline and registered versions.

    Every method raises `InputError` for bad input, and those that write raise it during another
    run. Any other known failure is a `VidcodexError`.

    Args:
        folder: The project's folder.
    """

    is_transient = staticmethod(errors.is_transient)

    def __init__(self, folder: PathLike = ".") -> None:
        self.folder = Path(folder).resolve()
        self.layout = Layout(self.folder)
        require_plain_path(self.folder)
        self._runner: Runner | None = None
        self._fixed: Mapping[str, object] = {}
        self._summary = RunSummary()
        if not self.layout.params.is_file() or not self.layout.dvc_yaml.is_file():
            raise InputError(
                f"{self.folder} is not a vidcodex project: it needs params.yaml and dvc.yaml.\n"
                "Go to a project's folder, or make one with `vidcodex init` or `vidcodex demo`."
            )

    @property
    def params(self) -> Params:
        """The parameters that params.yaml holds now."""
        return read_params(self.layout.params)

    @property
    def champion(self) -> str:
        """The MLflow URI of the model in service."""
        return f"models:/{self.params.registry.name}@champion"

    def check(
        self, *, text_only: bool = False, preview: PathLike | None = None, rows: Iterable[int] = ()
    ) -> Check:
        """Like `vidcodex.check`, on this project's table and with its parameters."""
        from vidcodex.pipeline.prepare import read_data
        from vidcodex.project.check import check_data

        params = self.params
        data = read_data(self.layout, params, with_videos=not text_only)
        videos = None if text_only else self.layout.videos(params.data)
        return check_data(
            data, videos, params, preview=preview, rows=list(rows), project=self.folder
        )

    def run(self, fixed: Mapping[str, object] | None = None) -> Outcome:
        """Retrain through flows/retrain.py, and promote the result if it passes the gates.

        Args:
            fixed: Values for `seed`, `concepts.*` or `train.*`, for this run alone.

        Returns:
            The version that holds the model, whether it is champion and why, and its metrics.
        """
        fixed = dict(fixed or {})
        self._check(fixed)
        with naming_a_full_disk(self.folder):
            if processes.is_our_process:
                return _run_here(self.folder, fixed)
            with ForkServer(self.folder, self.layout.log) as server:  # A flow changes its process.
                return server.call(f"{__name__}:_run_here", self.folder, fixed)

    def schedule(self, cron: str, *, port: int = 4200) -> None:
        """Retrain on a schedule, until stopped.

        Args:
            cron: When, in local time: "0 2 * * *" is 2 each night.
            port: For Prefect's UI, unless PREFECT_API_URL names a server.
        """
        self._check({})
        layout, name = self.layout, self.params.registry.name
        with exclusive(layout, "schedule"), ForkServer(self.folder, layout.log) as server:
            log.info("Starting Prefect")
            flow = layout.flow, layout.prefect
            server.call("vidcodex.ops.prefect:serve_flow", *flow, name, cron, port)

    def models(self, *, last: int | None = None) -> History:
        """List the registered versions, or the `last` few with the champion and challenger."""
        from vidcodex.registry.history import History, read_failure, read_history

        if not has_registry(self.folder):
            return History([], 0, None, read_failure(self.layout))
        self._require_mlflow()
        return read_history(self.layout, self.params.registry.name, last=last)

    def promote(self, version: int) -> int | None:
        """Make a version the champion, whatever the gates say. Give the one that was, if any."""
        from vidcodex.registry.standing import stamp_reports

        before = (versions := self._versions()).promote(version)
        stamp_reports(self.layout, versions, version, before.number if before else None)
        return before.number if before else None

    def rollback(self) -> int:
        """Bring back the champion that the present one replaced, and give its version."""
        from vidcodex.registry.standing import stamp_reports

        before, restored = (versions := self._versions()).champion(), versions.roll_back()
        stamp_reports(self.layout, versions, restored.number, before.number if before else None)
        return restored.number

    def upgrade(self) -> list[FileUpdate]:
        """Bring the project's files to this release, edited ones too. Parameter values stay.

        Returns:
            Each file that was replaced, with the difference and, if it was edited, its copy.
        """
        with hold(self.layout):
            link_launcher(self.layout)
            return upgrade(self.layout, self.params.registry.name, replace_edited=True)

    def clean(self, *, keep: int = 5, dry_run: bool = False) -> Cleaning:
        """Remove old versions, their builds in DVC's cache, and old logs.

        A version with any alias stays, and so does the one that `rollback` needs.

        Args:
            keep: How many of the newest versions also stay.
            dry_run: Remove nothing, and only tell what would go.
        """
        if keep < 0:
            raise InputError(f"Cannot keep {keep} versions. Give 0 or more.")

        from vidcodex.project.clean import clean

        self._require_mlflow()
        with hold(self.layout) as runner:
            return clean(runner, self.params.registry.name, keep=keep, dry_run=dry_run)

    def ablate(self, *, backbones: Iterable[str] = (), text_only: bool = False) -> pd.DataFrame:
        """Make the paper's tables on the validation clips, in reports/ablation and in MLflow.

        Args:
            backbones: Others to compare with the project's own.
            text_only: Make only the tables that need no video.

        Returns:
            A row for each cell, with the columns table, row, measure, mean and spread.
        """
        params, others = self.params, list(backbones)
        if text_only and others:
            raise InputError("Backbones cannot be compared without video. Leave one option out.")
        if params.train.bottleneck == "none":
            raise InputError("The tables vary a model's concepts, but train.bottleneck is none.")
        self._check({})
        with self._hold() as runner:
            own = [] if text_only else backbones_to_export(runner, params)
            preflight(runner, params, backbones=dict.fromkeys([*own, *others]))
            stages = runner.pipeline.stage_names()
            for stage in [] if text_only else stages[: stages.index("search") + 1]:
                runner.reproduce(stage)
            compared = [] if text_only else list(dict.fromkeys([params.video.backbone, *others]))
            return runner.server.call(f"{__package__}.ablate:ablate", self.layout, params, compared)

    @contextmanager
    def retraining(self, fixed: Mapping[str, object] | None = None) -> Iterator[list[str]]:
        """Hold the project for one run, and yield its stages in order. Flows call this."""
        self._summary, self._fixed, held = RunSummary(), fixed or {}, _flow_runner.get()
        with self._summary.listening(self.layout), naming_a_full_disk(self.folder):
            self._check(self._fixed)
            is_here = held and held.layout.root == self.folder
            with nullcontext(held) if held and is_here else self._hold() as self._runner:
                self.layout.failure.write_text("It is under way, or was killed.")
                try:
                    yield self._runner.pipeline.stage_names()
                finally:
                    self._runner = None

    def pull(self) -> None:
        """Try MLflow and the backbone, and fetch from any DVC remote, never over local changes."""
        with self._step() as runner:
            if runner is not _flow_runner.get():  # `run` has done it, before it started Prefect.
                _preflight(runner)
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
    def _hold(self) -> Iterator[Runner]:
        with hold(self.layout) as runner:
            link_launcher(self.layout)
            upgrade(self.layout, self.params.registry.name, replace_edited=False)
            require_current(self.layout)
            yield runner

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

    def _versions(self) -> Versions:
        if not has_registry(self.folder):
            raise InputError("No model is registered yet. Train one with `vidcodex run`.")

        from vidcodex.ops.mlflow.tracking import Tracker
        from vidcodex.ops.mlflow.versions import Versions

        self._require_mlflow()
        return Versions(Tracker(self.folder, self.params.registry.name))

    def _require_mlflow(self) -> None:
        from vidcodex.ops.mlflow.preflight import require_reachable

        require_reachable(self.folder)

    def _check(self, fixed: Mapping[str, object]) -> None:
        params = self.params
        if others := sorted(set(fixed) - set(params.recipe.flat())):
            raise InputError(f"{others[0]} cannot be fixed for one run. Set it in params.yaml.")
        params.fixing(fixed)
        read_curation(self.layout.curation)  # A slip there should not wait for the slow stages.


def _run_here(folder: Path, fixed: dict[str, object]) -> Outcome:
    """Be the driver: hold the project, and run its flow in this process."""
    layout = Layout(folder)
    with Project(folder)._hold() as runner:
        try:
            if not (result := None if fixed else _settled(runner)):
                _preflight(runner)
        except VidcodexError as error:
            layout.failure.write_text(str(error), "utf-8", "backslashreplace")
            raise
        if not result:
            log.info("Starting the flow")
            runner.server.preload(*FOR_SEARCH)

            from vidcodex.ops.prefect import run_flow

            token = _flow_runner.set(runner)
            try:
                result = run_flow(layout.flow, layout.prefect, str(folder), fixed)
            finally:
                _flow_runner.reset(token)
        metrics, page = read_json(layout.metrics), layout.vocabulary_page
        return Outcome(**vars(result), metrics=metrics, report=layout.report, vocabulary_page=page)


def _preflight(runner: Runner) -> None:
    params = read_params(runner.layout.params)
    preflight(runner, params, backbones=backbones_to_export(runner, params))


def _settled(runner: Runner) -> PromotionResult | None:
    """Give the result if a whole run would change nothing. Starting Prefect would take longer."""
    layout = runner.layout
    try:
        if has_registry(layout.root) and not runner.pipeline.stale_stages():
            before = file_hash(layout.dvc_lock)
            runner.sync("pull")
            runner.reproduce("prepare")
            if file_hash(layout.dvc_lock) == before and not runner.has_recovered_clips():
                runner.sync("push")
                if result := runner.server.call("vidcodex.registry.register:settled", layout):
                    layout.failure.unlink(missing_ok=True)
                return result
    except UnreachableError:
        raise
    except Exception:  # The flow would meet the same fault, and it retries and records.
        pass
    return None

"""What flows and Python programs do with a project."""

import json
import logging
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vidcodex.concepts.curation import read_curation
from vidcodex.errors import InputError
from vidcodex.files import PathLike, read_json
from vidcodex.ops.addresses import has_registry
from vidcodex.ops.dvc.pipeline import stage_names
from vidcodex.params import SAMPLE, Params, read_params
from vidcodex.project import faults
from vidcodex.project.account import Account
from vidcodex.project.flow_runner import prefect_settings
from vidcodex.project.retraining import Retraining, alone, hold
from vidcodex.project.scaffold import require_plain_path
from vidcodex.promotion.ruling import Ruling
from vidcodex.relay import Child
from vidcodex.stages.layout import Layout
from vidcodex.stages.sample import draw_sample

if TYPE_CHECKING:
    import pandas as pd

    from vidcodex.dataset.check import Check
    from vidcodex.ops.mlflow.versions import Versions
    from vidcodex.promotion.history import History

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome(Ruling):
    """The metrics and pages are those of `version`, champion or not."""

    metrics: dict[str, Any]
    report: Path
    vocabulary_page: Path

    def to_frame(self) -> "pd.DataFrame":
        """Give a row for the model and for each control, and a column for each measure."""
        import pandas as pd

        rows = {name: value for name, value in self.metrics.items() if isinstance(value, dict)}
        return pd.DataFrame.from_dict(rows, orient="index")


class Project:
    def __init__(self, folder: PathLike = ".") -> None:
        self.folder = Path(folder).resolve()
        self.layout = Layout(self.folder)
        require_plain_path(self.folder)
        self._run: Retraining | None = None
        self._account = Account()
        if not self.layout.params.is_file() or not (self.folder / "dvc.yaml").is_file():
            raise InputError(
                f"{self.folder} is not a vidcodex project: it needs params.yaml and dvc.yaml.\n"
                "Go to a project's folder, or make one with `vidcodex init` or `vidcodex demo`."
            )

    @property
    def params(self) -> Params:
        return read_params(self.layout.params)

    @property
    def champion(self) -> str:
        """The MLflow URI of the model in service."""
        return f"models:/{self.params.registry.name}@champion"

    def check(
        self, *, text_only: bool = False, preview: PathLike | None = None, rows: Iterable[int] = ()
    ) -> "Check":
        """Like `vidcodex.check`, on this project's table and with its parameters."""
        from vidcodex.project.check import check_data
        from vidcodex.stages.prepare import read_data

        params = self.params
        data = read_data(self.layout, params, with_videos=not text_only)
        videos = None if text_only else self.layout.videos(params.data)
        return check_data(data, videos, params, preview=preview, rows=list(rows))

    def run(self, fixed: Mapping[str, object] | None = None) -> Outcome:
        """Run flows/retrain.py. `fixed` sets the seed, `concepts` or `train` for this run alone."""
        fixed = dict(fixed or {})
        self._check(fixed)
        with faults.naming_a_full_disk(self.folder), alone(self.layout, "start"):
            if fixed or not (ruling := self._settled()):
                ruling = self._run_flow(fixed)
            metrics, page = read_json(self.layout.metrics), self.layout.vocabulary_page
        return Outcome(
            **vars(ruling), metrics=metrics, report=self.layout.report, vocabulary_page=page
        )

    def schedule(self, cron: str, *, port: int = 4200) -> None:
        """Retrain at the times that `cron` names, until stopped. `port` is for Prefect's UI."""
        from vidcodex.project.schedule import server_settings

        self._check({})
        with alone(self.layout, "schedule", activity="schedule"):
            settings = server_settings(self.layout, port)
            log.info("Starting Prefect")
            server_option = "--own-server" if settings else "--no-own-server"
            with self._start(["serve", f"--cron={cron}", server_option], settings) as server:
                server.answer()

    def models(self, *, last: int | None = None) -> "History":
        """List the registered versions, or the `last` few with the champion and challenger."""
        from vidcodex.promotion.history import History, read_failure, read_history

        if not has_registry(self.folder):
            return History([], 0, None, read_failure(self.layout))
        return read_history(self.layout, self.params.registry.name, last=last)

    def promote(self, version: int) -> int | None:
        """Make a version the champion, whatever the gates say. Give the one that was."""
        before = self._versions().promote(version)
        return before.number if before else None

    def rollback(self) -> int:
        """Bring back the champion that the present one replaced, and give its version."""
        return self._versions().roll_back().number

    @contextmanager
    def retraining(self, fixed: Mapping[str, object] | None = None) -> Iterator[list[str]]:
        """Hold the project for one run, and yield its stages in order. Flows call this."""
        self._account = Account()
        with self._account.listening(self.layout), faults.naming_a_full_disk(self.folder):
            self._check(fixed or {})
            with hold(self.layout, fixed or {}) as self._run:
                self.layout.failure.write_text("It is under way, or was killed.")
                try:
                    yield stage_names(self.folder)
                finally:
                    self._run = None

    def pull(self) -> None:
        """Fetch from the DVC remote, if there is one, but never over local changes."""
        with self._step() as run:
            run.pull()

    def reproduce(self, stage: str) -> None:
        """Run a stage of dvc.yaml, unless it is up to date."""
        with self._step() as run:
            run.reproduce(stage)

    def push(self) -> None:
        with self._step() as run:
            run.push()

    def register(self) -> Ruling:
        """Register the bundle in build/model, and promote it if it passes the gates."""
        with self._step() as run:
            ruling = run.register(self.params)
        self._account.conclude(ruling)
        return ruling

    def summary(self) -> str:
        """Tell how the last `retraining` went, in Markdown."""
        return self._account.markdown()

    is_transient = staticmethod(faults.is_transient)

    def ablate(self, *, backbones: Iterable[str] = (), text_only: bool = False) -> "pd.DataFrame":
        """Make the paper's tables, in reports/ablation. `backbones` join the project's own."""
        params, others = self.params, list(backbones)
        if text_only and others:
            raise InputError("Backbones cannot be compared without video. Leave one option out.")
        if params.train.bottleneck == "none":
            raise InputError("The tables vary a model's concepts, but train.bottleneck is none.")
        self._check({})
        with hold(self.layout, {}) as run:
            stages = stage_names(self.folder)
            for stage in [] if text_only else stages[: stages.index("search") + 1]:
                run.reproduce(stage)

            from vidcodex.project.ablate import ablate

            compared = [] if text_only else list(dict.fromkeys([params.video.backbone, *others]))
            return ablate(self.layout, params, backbones=compared)

    @contextmanager
    def _step(self) -> Iterator[Retraining]:
        if not self._run:
            raise InputError("A run's steps must be taken within `with project.retraining():`.")
        try:
            with faults.naming_a_full_disk(self.folder):
                yield self._run
        except Exception as error:
            if self.is_transient(error):
                log.warning("%s", error)  # If a second try succeeds, nothing else would tell.
            raise

    def _settled(self) -> Ruling | None:
        """Starting Prefect takes longer than finding that there is nothing to do."""
        ruling = None
        # The flow would meet the same fault, and it retries and records.
        with hold(self.layout, {}) as run, suppress(Exception):
            ruling = run.settled(self.params)
        if ruling:
            self.layout.failure.unlink(missing_ok=True)
        return ruling

    def _run_flow(self, fixed: Mapping[str, object]) -> Ruling:
        log.info("Starting the flow")
        with self._start(["flow", json.dumps(fixed)], prefect_settings(self.layout)) as flow:
            if self.params.data.annotations == SAMPLE:
                draw_sample(self.layout)  # Prefect's start leaves a core free.
            return Ruling(**flow.answer())

    def _start(self, arguments: list[str], env: Mapping[str, str]) -> Child:
        command = [sys.executable, "-m", "vidcodex", *arguments]
        return Child(command, folder=self.folder, env=env, log_file=self.layout.log)

    def _versions(self) -> "Versions":
        if not has_registry(self.folder):
            raise InputError("No model is registered yet. Train one with `vidcodex run`.")

        from vidcodex.ops.mlflow.tracking import Tracker
        from vidcodex.ops.mlflow.versions import Versions

        return Versions(Tracker(self.folder, self.params.registry.name))

    def _check(self, fixed: Mapping[str, object]) -> None:
        params = self.params
        if others := sorted(set(fixed) - set(params.recipe.flat())):
            raise InputError(f"{others[0]} cannot be fixed for one run. Set it in params.yaml.")
        params.fixing(fixed)
        read_curation(self.layout.curation)  # A slip there should not wait for the slow stages.

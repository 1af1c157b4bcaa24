"""What Python programs and commands do with a project."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from vidcodex.concepts.curation import read_curation
from vidcodex.errors import InputError
from vidcodex.ops.addresses import has_registry
from vidcodex.params import Params, read_params
from vidcodex.pipeline.runner import exclusive, hold
from vidcodex.project.driver import Outcome, check_settings, hold_for_run, run_here
from vidcodex.project.preflight import backbones_to_export, preflight
from vidcodex.project.scaffold import link_launcher, require_plain_path, set_params
from vidcodex.project.steps import FlowSteps
from vidcodex.project.upgrade import FileUpdate, upgrade
from vidcodex.utils import processes
from vidcodex.utils.files import PathLike
from vidcodex.utils.fork_server import ForkServer
from vidcodex.utils.logs import naming_a_full_disk

if TYPE_CHECKING:
    import pandas as pd

    from vidcodex.data.validate import Check
    from vidcodex.ops.mlflow.versions import Versions
    from vidcodex.project.clean import Cleaning
    from vidcodex.registry.history import History

log = logging.getLogger(__name__)


class Project(FlowSteps):
    """A folder that `vidcodex.init` made, with its parameters, pipeline and registered versions.

    Every method raises `InputError` for bad input, and those that write raise it during another
    run. Any other known failure is a `VidcodexError`.

    Args:
        folder: The project's folder.
    """

    def __init__(self, folder: PathLike = ".") -> None:
        super().__init__(Path(folder).resolve())
        require_plain_path(self.folder)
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
        curation = read_curation(self.layout.curation)
        return check_data(
            data,
            videos,
            params,
            preview=preview,
            rows=list(rows),
            project=self.folder,
            curation=curation,
        )

    def run(
        self,
        fixed: Mapping[str, object] | None = None,
        *,
        params: Mapping[str, object] | None = None,
    ) -> Outcome:
        """Retrain through flows/retrain.py, and promote the result if it passes the gates.

        Args:
            fixed: Values for `seed`, `concepts.*` or `train.*`, for this run alone.
            params: Values for any parameters, by dotted name. They are saved in params.yaml.

        Returns:
            The version that holds the model, whether it is champion and why, and its metrics.
        """
        fixed = dict(fixed or {})
        check_settings(self.layout, fixed)
        with naming_a_full_disk(self.folder):
            if params:
                with exclusive(self.layout, "run"):
                    set_params(self.layout, params)
            if processes.is_our_process:
                return run_here(self.folder, fixed)
            with ForkServer(self.folder, self.layout.log) as server:  # A flow changes its process.
                return server.call(f"{run_here.__module__}:run_here", self.folder, fixed)

    def schedule(self, cron: str, *, port: int = 4200) -> None:
        """Retrain on a schedule, until stopped.

        Args:
            cron: When, in local time: "0 2 * * *" is 2 each night.
            port: For Prefect's UI, unless PREFECT_API_URL names a server.
        """
        check_settings(self.layout, {})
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
        check_settings(self.layout, {})
        with hold_for_run(self.layout) as runner:
            own = [] if text_only else backbones_to_export(runner, params)
            preflight(runner, params, backbones=dict.fromkeys([*own, *others]))
            stages = runner.pipeline.stage_names()
            for stage in [] if text_only else stages[: stages.index("search") + 1]:
                runner.reproduce(stage)
            compared = [] if text_only else list(dict.fromkeys([params.video.backbone, *others]))
            return runner.server.call(f"{__package__}.ablate:ablate", self.layout, params, compared)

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

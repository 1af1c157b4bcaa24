"""What flows and Python programs do with a project."""

import json
import logging
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from vidcodex.concepts.curation import read_curation
from vidcodex.errors import InputError
from vidcodex.files import PathLike, read_json, write_json
from vidcodex.ops import dvc
from vidcodex.params import Params, read_params
from vidcodex.project.flow_runner import prefect_settings
from vidcodex.project.scaffold import link_launcher
from vidcodex.relay import run_child
from vidcodex.stages.layout import Layout

if TYPE_CHECKING:
    import pandas as pd

    from vidcodex.dataset.check import Check

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    version: int  # The champion's, in the registry.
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
        from vidcodex.stages.check import check_data
        from vidcodex.stages.prepare import read_data

        params = self.params
        data = read_data(self.layout, params, with_videos=not text_only)
        videos = None if text_only else self.layout.videos(params.data)
        return check_data(data, videos, params, preview=preview, rows=list(rows))

    def run(self, fixed: Mapping[str, object] | None = None) -> Outcome:
        """Run flows/retrain.py. `fixed` sets the seed, `concepts` or `train` for this run alone."""
        self._check(fixed or {})
        log.info("Starting the flow")
        command = [sys.executable, "-m", "vidcodex", "flow", json.dumps(dict(fixed or {}))]
        env = prefect_settings(self.layout)
        version = run_child(command, folder=self.folder, env=env, log_file=self.layout.log)
        pages = self.layout.report, self.layout.concepts / "vocabulary.html"
        return Outcome(int(version), read_json(self.layout.metrics), *pages)

    @contextmanager
    def retraining(self, fixed: Mapping[str, object] | None = None) -> Iterator[list[str]]:
        """Hold the project for one run, and yield its stages in order."""
        self._check(fixed or {})
        try:
            lock = FileLock(self.layout.lock).acquire(blocking=False)
        except Timeout:
            raise InputError(f"Another run is under way in {self.folder}. Wait for it.") from None
        with lock:
            link_launcher(self.layout)
            write_json(self.layout.fixed, dict(fixed or {}))
            try:
                yield dvc.stage_names(self.folder)
            finally:
                write_json(self.layout.fixed, {})

    def reproduce(self, stage: str) -> None:
        """Run a stage of dvc.yaml, unless it is up to date."""
        started = time.monotonic()
        # DVC cannot see a video appear or vanish. `prepare` can, and takes a second.
        force = stage == "prepare"
        ran = dvc.reproduce(self.folder, stage, force=force, log_file=self.layout.log)
        log.info("%-9s %s", stage, f"{time.monotonic() - started:.0f} s" if ran else "unchanged")

    def register(self) -> int:
        """Make the bundle in build/model the champion, and give its version."""
        from vidcodex.stages.register import register

        started = time.monotonic()
        version = register(self.layout, self.params)
        log.info("%-9s %.0f s", "register", time.monotonic() - started)
        return version

    def ablate(self, *, backbones: Iterable[str] = (), text_only: bool = False) -> "pd.DataFrame":
        """Make the paper's tables, in reports/ablation. `backbones` join the project's own."""
        params, others = self.params, list(backbones)
        if text_only and others:
            raise InputError("Backbones cannot be compared without video. Leave one option out.")
        if params.train.bottleneck == "none":
            raise InputError("The tables vary a model's concepts, but train.bottleneck is none.")
        with self.retraining() as stages:
            for stage in [] if text_only else stages[: stages.index("search") + 1]:
                self.reproduce(stage)

            from vidcodex.stages.ablate import ablate

            compared = [] if text_only else list(dict.fromkeys([params.video.backbone, *others]))
            return ablate(self.layout, params, backbones=compared)

    def _check(self, fixed: Mapping[str, object]) -> None:
        params = self.params
        if others := sorted(set(fixed) - set(params.recipe.flat())):
            raise InputError(f"{others[0]} cannot be fixed for one run. Set it in params.yaml.")
        params.fixing(fixed)
        read_curation(self.layout.curation)  # A slip there should not wait for the slow stages.

"""Start a run: hold the project, see whether anything is to do, and run its flow."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vidcodex.concepts.curation import read_curation
from vidcodex.errors import InputError, UnreachableError, VidcodexError
from vidcodex.ops.addresses import has_registry
from vidcodex.params import read_params
from vidcodex.pipeline.definition import require_current
from vidcodex.pipeline.layout import Layout
from vidcodex.pipeline.runner import FOR_SEARCH, Runner, hold
from vidcodex.project.preflight import backbones_to_export, preflight
from vidcodex.project.scaffold import link_launcher
from vidcodex.project.upgrade import upgrade
from vidcodex.registry.result import PromotionResult
from vidcodex.utils.files import file_hash, read_json

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)
flow_runner: ContextVar[Runner | None] = ContextVar("runner", default=None)  # From `run_here`.


@dataclass(frozen=True)
class Outcome(PromotionResult):
    """The result of a run. The metrics and pages are those of `version`, champion or not."""

    metrics: dict[str, Any]
    report: Path
    vocabulary_page: Path
    next_step: str = ""  # Towards reasons that are checked, if the model has none yet.

    def to_frame(self) -> pd.DataFrame:
        """Give a row for the model and for each baseline, and a column for each metric."""
        import pandas as pd

        rows = {name: value for name, value in self.metrics.items() if isinstance(value, dict)}
        return pd.DataFrame.from_dict(rows, orient="index")


def check_settings(layout: Layout, fixed: Mapping[str, object]) -> None:
    params = read_params(layout.params)
    if others := sorted(set(fixed) - set(params.recipe.flat())):
        raise InputError(f"{others[0]} cannot be fixed for one run. Set it in params.yaml.")
    params.fixing(fixed)
    read_curation(layout.curation)  # A slip there should not wait for the slow stages.


@contextmanager
def hold_for_run(layout: Layout) -> Iterator[Runner]:
    """Hold the project, with its own files brought up to this release."""
    with hold(layout) as runner:
        link_launcher(layout)
        upgrade(layout, read_params(layout.params).registry.name, replace_edited=False)
        require_current(layout)
        yield runner


def run_here(folder: Path, fixed: dict[str, object]) -> Outcome:
    """Be the driver: hold the project, and run its flow in this process."""
    layout = Layout(folder)
    with hold_for_run(layout) as runner:
        try:
            if not (result := None if fixed else _settled(runner)):
                preflight_run(runner)
        except VidcodexError as error:
            layout.failure.write_text(str(error), "utf-8", "backslashreplace")
            raise
        if not result:
            log.info("Starting the flow")
            runner.server.preload(*FOR_SEARCH)

            from vidcodex.ops.prefect import run_flow

            token = flow_runner.set(runner)
            try:
                result = run_flow(layout.flow, layout.prefect, str(folder), fixed)
            finally:
                flow_runner.reset(token)
        metrics, page = read_json(layout.metrics), layout.vocabulary_page
        return Outcome(
            **vars(result),
            metrics=metrics,
            report=layout.report,
            vocabulary_page=page,
            next_step=layout.next_step.read_text(encoding="utf-8"),
        )


def preflight_run(runner: Runner) -> None:
    params = read_params(runner.layout.params)
    preflight(runner, params, backbones=backbones_to_export(runner, params))
    if read_curation(runner.layout.curation).describe:
        function = "vidcodex.features.validate:require_text_tower"
        runner.server.call(function, params.video, runner.layout.root)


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

"""Log a finished retraining in MLflow, with all that it takes to rebuild it."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vidcodex import __version__
from vidcodex.ops.mlflow.retraining_run import RetrainingRun, retraining_run
from vidcodex.ops.mlflow.tracking import Tracker
from vidcodex.params import Params, Recipe
from vidcodex.pipeline.layout import Layout
from vidcodex.registry.compare import labelled_clips
from vidcodex.registry.lineage import CLIPS
from vidcodex.search.results import SearchResults
from vidcodex.utils.files import read_json


@contextmanager
def recorded_run(tracker: Tracker, layout: Layout, params: Params) -> Iterator[RetrainingRun]:
    search_results = SearchResults.model_validate(read_json(layout.search_results))
    chosen = {**params.flat(), **Recipe.checked(read_json(layout.recipe)).flat()}
    with retraining_run(tracker, search_results.key, {**chosen, "vidcodex": __version__}) as run:
        run.add_trials(search_results.trials)
        tags = {"search": search_results.conclusion, **_git_tags(layout.root)}
        tracker.log(run.id, metrics=_metrics(layout), tags=tags, losses=read_json(layout.losses))

        results = layout.metrics, layout.report, layout.vocabulary, layout.vocabulary_page
        sources = layout.params, layout.curation, layout.dvc_lock
        for path in (*results, *sources, layout.fixed, layout.recipe, layout.search_results):
            tracker.client.log_artifact(run.id, str(path))
        # Under its own name, DVC would find it in mlruns/ and take it for a second pipeline.
        pipeline = layout.dvc_yaml.read_text(encoding="utf-8")
        tracker.client.log_text(run.id, pipeline, "pipeline.yaml")
        tracker.client.log_artifacts(run.id, str(layout.plots), "plots")
        with tempfile.TemporaryDirectory() as scratch:
            labelled_clips(layout).to_parquet(table := Path(scratch, CLIPS))
            tracker.client.log_artifact(run.id, str(table))
        yield run


def _metrics(layout: Layout) -> dict[str, float]:
    results = read_json(layout.metrics)
    return {name: results[name] for name in ("concepts", "test_clips")} | {
        f"{model}.{name}": value
        for model, metrics in results.items()
        if isinstance(metrics, dict)
        for name, value in metrics.items()
        if value is not None
    }


def _git_tags(project: Path) -> dict[str, str]:
    if not any((folder / ".git").exists() for folder in (project, *project.parents)):
        return {}
    command = ["git", "rev-parse", "--verify", "--quiet", "HEAD"]
    commit = subprocess.run(command, cwd=project, capture_output=True, text=True).stdout.strip()
    return {"mlflow.source.git.commit": commit} if commit else {}

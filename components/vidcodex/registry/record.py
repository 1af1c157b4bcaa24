"""What a version's run records: all that rebuilds it, and hashes of what it was made from.

Those let a rollback hold when the same data gives another bundle, as on a GPU or in a new release.
"""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
from ruamel.yaml import YAML

from vidcodex import __version__
from vidcodex.concepts.curation import read_curation
from vidcodex.ops.mlflow.tracking import RetrainingRun, Tracker, retraining_run
from vidcodex.ops.mlflow.versions import INPUTS, Version, Versions
from vidcodex.params import Params, Recipe, read_params
from vidcodex.pipeline.layout import Layout
from vidcodex.pipeline.prepare import labelled_clips
from vidcodex.search.results import SearchResults
from vidcodex.utils.files import read_json, value_hash

CLIPS, VOCABULARY = "clips.parquet", "concepts.json"  # Artifacts of a version's run.
CLIP_FACTS = ["sha256", "clip_start_s", "clip_end_s", "label"]
SOURCES = (CLIPS, "params.yaml", "curation.yaml", "fixed.json", "dvc.lock")


@contextmanager
def recorded_run(tracker: Tracker, layout: Layout, params: Params) -> Iterator[RetrainingRun]:
    search_results = SearchResults.model_validate(read_json(layout.search_results))
    chosen = {**params.flat(), **Recipe.checked(read_json(layout.recipe)).flat()}
    with retraining_run(tracker, search_results.key, {**chosen, "vidcodex": __version__}) as run:
        run.add_trials(search_results.trials)
        tags = {"search": search_results.conclusion, **_git_tags(layout.root)}
        tracker.log(run.id, metrics=_metrics(layout), tags=tags, losses=read_json(layout.losses))

        results = layout.metrics, layout.vocabulary, layout.vocabulary_page
        sources = layout.params, layout.curation, layout.dvc_lock
        for path in (*results, *sources, layout.fixed, layout.recipe, layout.search_results):
            tracker.client.log_artifact(run.id, str(path))
        tracker.client.log_text(run.id, layout.findings.read_text("utf-8"), layout.report.name)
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
        if value is not None and not isinstance(value, str)
    }


def _git_tags(project: Path) -> dict[str, str]:
    if not any((folder / ".git").exists() for folder in (project, *project.parents)):
        return {}
    command = ["git", "rev-parse", "--verify", "--quiet", "HEAD"]
    commit = subprocess.run(command, cwd=project, capture_output=True, text=True).stdout.strip()
    return {"mlflow.source.git.commit": commit} if commit else {}


def tag_inputs(versions: Versions, new: tuple[Version, Layout] | None = None) -> None:
    """Tag a `new` version with its inputs, and each that is set aside and lacks the tag."""
    untagged = [version for version in versions.all() if INPUTS not in version.tags]
    for version in untagged:
        is_aside = version.has_served and versions.is_set_aside(version)
        layout = new[1] if new and new[0].number == version.number else None
        if is_aside or layout:
            versions.tag_inputs(version, _input_hashes(versions, version, layout), aside=is_aside)


def _input_hashes(versions: Versions, version: Version, layout: Layout | None) -> list[str]:
    """Hash what the user gave it, which is the same even if the search picks another winner.

    The first hash is of content, whatever its names and order, and needs the version's build. The
    last is of the table's file and the test clips, which is what a version of 0.1.0 can match.
    """
    with tempfile.TemporaryDirectory() as scratch:
        found = [versions.artifact(version, name, Path(scratch)) for name in SOURCES]
        if len(files := [file for file in found if file]) < len(SOURCES):
            return []
        table, params, curation, fixed, lock = files
        clips, prepared = pd.read_parquet(table), YAML(typ="safe").load(lock)["stages"]["prepare"]
        shared = [
            _in_any_order(clips.loc[clips["split"] == "test", CLIP_FACTS]),
            read_params(params).model_dump(mode="json", exclude={"data", "promotion", "registry"}),
            read_curation(curation).model_dump(mode="json"),
            read_json(fixed),
        ]
    data = [out["md5"] for out in prepared["outs"] if out["path"].endswith("watched/table")]
    if layout:
        texts = pd.read_parquet(layout.explanations).set_index("clip")
        data.insert(0, _in_any_order(clips[[*CLIP_FACTS, "split"]].join(texts)))
    return [value_hash(shared, one) for one in data]


def _in_any_order(table: pd.DataFrame) -> str:
    return table.sort_values(list(table.columns)).to_csv(index=False)

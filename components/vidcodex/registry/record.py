"""What a version's run records: all that rebuilds it, and hashes of what it was made from.

Those let a rollback hold when the same data gives another bundle, as on a GPU or in a new release.
"""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from vidcodex import __version__
from vidcodex.ops.mlflow.tracking import RetrainingRun, Tracker, retraining_run
from vidcodex.ops.mlflow.versions import INPUTS, Version, Versions
from vidcodex.params import Params, Recipe
from vidcodex.pipeline.layout import Layout
from vidcodex.pipeline.prepare import labelled_clips
from vidcodex.search.results import SearchResults
from vidcodex.utils.files import file_hash, read_json, value_hash

CLIPS, VOCABULARY = "clips.parquet", "concepts.json"  # Artifacts of a version's run.
CLIP_FACTS = ["sha256", "clip_start_s", "clip_end_s", "label", "split"]
SETTINGS = ("seed", "concepts.", "train.", "video.")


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


def request_hash(layout: Layout, params: Params) -> str:
    """Hash what the user gave, which stays the same even if the search picks another winner."""
    return value_hash(
        labelled_clips(layout)[CLIP_FACTS].to_csv(index=False),
        pd.read_parquet(layout.explanations).to_csv(index=False),
        file_hash(layout.curation),
        params.model_dump(mode="json", exclude={"data", "promotion", "registry"}),
        read_json(layout.fixed),
    )


def _recipe_hashes(versions: Versions, version: Version) -> list[str]:
    """Hash its clips, vocabulary and chosen settings, if its run records them."""
    with tempfile.TemporaryDirectory() as scratch:
        clips, words = (versions.artifact(version, n, Path(scratch)) for n in (CLIPS, VOCABULARY))
        if not (clips and words and (run := versions.run_of(version))):
            return []
        facts = pd.read_parquet(clips)[CLIP_FACTS].to_csv(index=False)
        concepts = [(c["name"], c["phrases"], c["support"]) for c in read_json(words)["concepts"]]
    settings = {name: value for name, value in run.data.params.items() if name.startswith(SETTINGS)}
    return [value_hash(facts, concepts, settings)]


def tag_inputs(versions: Versions, new: Version | None = None, *request: str) -> None:
    """Tag `new` with its inputs, and likewise each version that is set aside and lacks the tag."""
    untagged = [version for version in versions.all() if INPUTS not in version.tags]
    for version in untagged:
        is_aside = version.has_served and versions.is_set_aside(version)
        is_new = new and version.number == new.number
        if is_aside or is_new:
            hashes = [*_recipe_hashes(versions, version), *(request if is_new else ())]
            versions.tag_inputs(version, hashes, aside=is_aside)

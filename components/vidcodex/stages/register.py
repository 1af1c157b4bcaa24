"""Register a finished run's bundle as the champion. DVC would skip this, so the flow calls it."""

from vidcodex import __version__
from vidcodex.files import read_json
from vidcodex.ops import registry
from vidcodex.ops.tracking import Tracker
from vidcodex.params import Params, Recipe
from vidcodex.stages.layout import Layout


def register(layout: Layout, params: Params) -> int:
    """Give the champion's version. A bundle that is already registered keeps its own."""
    tracker = Tracker(layout.root, params.registry.name)
    version = registry.find_version(tracker, layout.model)
    if version is None or tracker.outer_run:
        with tracker.run("model") as run:
            _record(tracker, run, layout, params)
            version = version or registry.register(tracker, run, layout.model)
    registry.crown(tracker, version)
    return version


def _record(tracker: Tracker, run: str, layout: Layout, params: Params) -> None:
    chosen = Recipe.checked(read_json(layout.recipe)).flat()
    results = read_json(layout.metrics)
    metrics = {
        f"{model}.{measure}": value
        for model, measures in results.items()
        if isinstance(measures, dict)
        for measure, value in measures.items()
        if value is not None
    }
    tracker.log(
        run,
        params={**params.flat(), **chosen, "vidcodex": __version__},
        metrics={**metrics, "concepts": results["concepts"]},
        losses=read_json(layout.losses),
    )
    vocabulary, lock = layout.concepts / "concepts.json", layout.root / "dvc.lock"
    for path in (layout.metrics, layout.report, layout.params, layout.curation, vocabulary, lock):
        tracker.client.log_artifact(run, str(path))
    tracker.client.log_artifacts(run, str(layout.plots), "plots")

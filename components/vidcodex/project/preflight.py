"""Report what would stop a run, before its long work begins."""

from collections.abc import Iterable
from contextlib import suppress

from vidcodex.ops.addresses import has_own_stores
from vidcodex.params import Params
from vidcodex.pipeline.runner import Runner


def preflight(runner: Runner, params: Params, *, backbones: Iterable[str]) -> None:
    """Try MLflow and each of `backbones`, in forks, so that the caller imports neither."""
    root, call = runner.layout.root, runner.server.call
    if not has_own_stores(root):
        call("vidcodex.ops.mlflow.preflight:require_ready_for_runs", root, params.registry.name)
    for name in backbones:
        video = params.video.with_backbone(name)
        call("vidcodex.features.validate:require_usable_backbone", video, root)


def backbones_to_export(runner: Runner, params: Params) -> list[str]:
    """Name the project's backbone, unless its graph is up to date or a DVC remote may hold it."""
    pipeline = runner.pipeline
    may_be_pulled = pipeline.has_remote and not runner.layout.backbone.exists()
    # `stage_names` comes first, since it drops a dvc.lock that a kill has damaged.
    if may_be_pulled or "backbone" not in pipeline.stage_names():
        return []
    with suppress(FileNotFoundError):  # DVC cannot tell until `prepare` has seen a deleted video.
        if "backbone" not in pipeline.stale_stages():
            return []
    return [params.video.backbone]

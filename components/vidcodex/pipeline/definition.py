"""The one definition of the pipeline. dvc.yaml is generated from it, by `make dvc.yaml`.

Raise a stage's version when its code gives other outputs. Every project then runs it again.
"""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from vidcodex.errors import InputError
from vidcodex.params import TrainParams
from vidcodex.pipeline.layout import Layout
from vidcodex.utils.cache import FEATURES, PHRASES, CodeVersion
from vidcodex.utils.files import value_hash

# The longer PATH lets `dvc repro` work when no environment is active.
LAUNCHER = 'env PATH="$PATH:.vidcodex/bin:.venv/bin" vidcodex'
HEADER = """\
# vidcodex generates this file, and keeps it up to date unless you edit it.
# build/versions.json holds the version of each stage's code, and of the libraries behind it.

"""


@dataclass(frozen=True)
class Stage:
    """The stage NAME is the function `NAME(layout, params)` of `module`, in this package."""

    module: str
    version: CodeVersion
    deps: Sequence[Path] = ()
    params: Sequence[str] = ()  # Keys of params.yaml.
    recipe: Sequence[str] = ()  # Keys of build/recipe.json, which holds the search's choice.
    outs: Sequence[Path] = ()
    uncached: Sequence[Path] = ()  # Outputs that DVC tracks but does not store, like the next two.
    metrics: Sequence[Path] = ()
    plots: Sequence[Path] = ()


at = Layout(Path())
VOCABULARY = [at.vocabulary, at.concepts / "mentions.npy"]
BLACK_BOX_IGNORES = ("bottleneck", "beta", "targets", "workers")

STAGES = {  # Each comes after those that it depends on.
    "prepare": Stage(
        "prepare",
        CodeVersion(1),
        params=["data"],
        outs=[
            *(at.versions, at.fixed, at.rows, at.footage),
            *(at.clips, at.explanations, at.test_labels),
        ],
        uncached=[at.watched / "table", at.watched / "videos"],
    ),
    "phrases": Stage(
        "concepts", PHRASES, deps=[at.clips, at.explanations], params=["phrases"], outs=[at.phrases]
    ),
    "backbone": Stage(
        "features",
        CodeVersion(1, "onnx timm torch torchvision"),
        params=["video.backbone", "video.size", "video.pooling"],
        outs=[at.backbone],
    ),
    "features": Stage(
        "features", FEATURES, deps=[at.footage, at.backbone], params=["video"], outs=[at.features]
    ),
    "pca": Stage("train", CodeVersion(1, "torch"), deps=[at.clips, at.features], outs=[at.pca]),
    "search": Stage(
        "search",
        CodeVersion(1, "fastcluster optuna ray torch"),
        deps=[at.clips, at.phrases, at.pca, at.curation, at.fixed],
        params=["seed", "concepts", "train", "search"],
        outs=[at.recipe, at.search_results],
    ),
    "concepts": Stage(
        "concepts",
        CodeVersion(1, "fastcluster"),
        deps=[at.clips, at.rows, at.phrases, at.pca, at.curation],
        recipe=["concepts"],
        outs=[
            *(*VOCABULARY, at.vocabulary_page),
            *(at.concepts / f"{name}.csv" for name in ("matrix", "phrases", "rows")),
        ],
    ),
    "train": Stage(
        "train",
        CodeVersion(1, "torch"),
        deps=[at.clips, at.features, at.pca, *VOCABULARY, at.recipe, at.backbone],
        params=["video", "data.columns"],
        outs=[at.model, at.losses, at.concept_baselines],
    ),
    "black_box": Stage(
        "train",
        CodeVersion(1, "scikit-learn torch"),
        deps=[at.clips, at.features, at.pca],
        recipe=[
            "seed",
            *(f"train.{key}" for key in TrainParams.model_fields if key not in BLACK_BOX_IGNORES),
        ],
        outs=[at.black_boxes],
    ),
    "evaluate": Stage(
        "evaluate",
        CodeVersion(1),
        deps=[
            *(at.clips, at.test_labels, at.features, *VOCABULARY),
            *(at.model, at.concept_baselines, at.black_boxes),
        ],
        params=["data.annotations"],
        uncached=[at.report],
        metrics=[at.metrics],
        plots=[at.plots],
    ),
}


def dvc_yaml() -> str:
    """Give the text of dvc.yaml."""
    yaml, stages = YAML(), {name: _entry(name, stage) for name, stage in STAGES.items()}
    yaml.indent(sequence=4, offset=2)
    variables = {"vidcodex": LAUNCHER, "definition": f"sha-{value_hash(stages)[:12]}"}
    yaml.dump({"vars": [variables], "stages": stages}, text := io.StringIO())
    return HEADER + text.getvalue()


def read_dvc_yaml(layout: Layout) -> dict[str, Any]:
    try:
        return dict(YAML(typ="safe").load(layout.dvc_yaml))
    except (YAMLError, TypeError, ValueError) as error:
        remedy = "Mend it, or let `vidcodex upgrade` write it again."
        raise InputError(f"{layout.dvc_yaml} is not valid. {remedy}\n{error}") from None


def require_current(layout: Layout) -> None:
    """Refuse a dvc.yaml that came from another definition. One that was only edited passes."""
    wanted = YAML(typ="safe").load(dvc_yaml())["vars"][0]["definition"]
    if wanted not in str(read_dvc_yaml(layout).get("vars")):
        raise InputError(
            f"{layout.dvc_yaml} is from another release of vidcodex. In that folder, type:\n"
            "  vidcodex upgrade"
        )


def _entry(name: str, stage: Stage) -> dict[str, Any]:
    def uncached(paths: Sequence[Path]) -> list[object]:
        return [{str(path): {"cache": False}} for path in paths]

    # `prepare` writes the versions, so it cannot depend on them. Every run begins with it.
    keys = {at.recipe: stage.recipe, at.versions: [] if at.versions in stage.outs else [name]}
    entry = {
        "cmd": f"${{vidcodex}} stage {name}",
        "deps": list(map(str, stage.deps)),
        "params": [*stage.params, *({str(file): list(k)} for file, k in keys.items() if k)],
        "outs": [*map(str, stage.outs), *uncached(stage.uncached)],
        "metrics": uncached(stage.metrics),
        "plots": uncached(stage.plots),
    }
    return {key: value for key, value in entry.items() if value}

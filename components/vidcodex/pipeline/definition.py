"""The one definition of the pipeline. dvc.yaml is generated from it, by `make dvc.yaml`.

Raise a stage's version when its code gives other outputs. Every project then runs it again.
"""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from vidcodex.errors import InputError
from vidcodex.params import TrainParams
from vidcodex.pipeline.layout import Layout
from vidcodex.utils.cache import FEATURES, PHRASES, TEXT_TOWER, CodeVersion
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
TABLES = [at.rows, at.footage, at.clips, at.copies, at.explanations, at.test_labels]
REDUCED = [at.clips, at.features, at.pca]
VOCABULARY = [at.vocabulary, at.concepts / "mentions.npy"]
FATES = [at.concepts / f"{name}.csv" for name in ("matrix", "phrases", "rows")]
TESTED = [at.clips, at.test_labels, at.explanations]
JUDGED_BY = [at.validation, at.concept_baselines, at.black_boxes]
BLACK_BOX = sorted(set(TrainParams.model_fields) - {"bottleneck", "beta", "targets", "workers"})

STAGES = {  # Each comes after those that it depends on.
    "prepare": Stage(
        "prepare",
        CodeVersion(3),
        params=["data"],
        outs=[at.versions, at.fixed, *TABLES],
        uncached=[at.watched / name for name in ("table", "splits", "videos")],
    ),
    "phrases": Stage(
        "concepts", PHRASES, deps=[at.clips, at.explanations], params=["phrases"], outs=[at.phrases]
    ),
    "backbone": Stage(
        "features",
        CodeVersion(1, "onnx timm torch torchvision transformers"),
        params=["video"],
        outs=[at.backbone],
    ),
    "features": Stage(
        "features", FEATURES, deps=[at.footage, at.backbone], params=["video"], outs=[at.features]
    ),
    "pca": Stage("train", CodeVersion(2, "torch"), deps=[at.clips, at.features], outs=[at.pca]),
    "grounding": Stage(
        "concepts",
        TEXT_TOWER,
        deps=[at.clips, at.phrases, at.curation, at.backbone, at.features],
        outs=[at.grounding],
    ),
    "search": Stage(
        "search",
        CodeVersion(4, "fastcluster optuna ray torch"),
        deps=[at.clips, at.phrases, at.pca, at.grounding, at.curation, at.fixed],
        params=["seed", "concepts", "train", "search"],
        outs=[at.recipe, at.search_results],
    ),
    "concepts": Stage(
        "concepts",
        CodeVersion(4, "fastcluster"),
        deps=[at.clips, at.rows, at.phrases, at.pca, at.curation],
        params=["phrases"],
        recipe=["concepts"],
        outs=[*VOCABULARY, at.vocabulary_page, *FATES],
    ),
    "train": Stage(
        "train",
        CodeVersion(5, "torch"),
        deps=[*REDUCED, *VOCABULARY, at.explanations, at.grounding, at.recipe, at.backbone],
        params=["video", "data.columns", "phrases"],
        outs=[at.model, at.validation, at.losses, at.concept_baselines],
    ),
    "black_box": Stage(
        "train",
        CodeVersion(3, "scikit-learn torch"),
        deps=REDUCED,
        recipe=["seed", *(f"train.{key}" for key in BLACK_BOX)],
        outs=[at.black_boxes],
    ),
    "evaluate": Stage(
        "evaluate",
        CodeVersion(3),
        deps=[*TESTED, at.features, *VOCABULARY, at.model, *JUDGED_BY, at.recipe],
        params=["data.annotations", "phrases", "video"],
        outs=[at.next_step],
        uncached=[at.findings],
        metrics=[at.metrics],
        plots=[at.plots],
    ),
}


def dvc_yaml() -> str:
    """Give the text of dvc.yaml."""
    yaml, variables = YAML(), {"vidcodex": LAUNCHER, "definition": _digest()}
    yaml.indent(sequence=4, offset=2)
    stages = {name: _entry(name) for name in STAGES}
    yaml.dump({"vars": [variables], "stages": stages}, text := io.StringIO())
    return HEADER + text.getvalue()


def is_current(layout: Layout) -> bool:
    """Tell whether a project's dvc.yaml came from this definition, edited since or not."""
    return _digest().encode() in layout.dvc_yaml.read_bytes()


def require_current(layout: Layout) -> None:
    if not is_current(layout):
        remedy = "In its folder, type `vidcodex upgrade`."
        raise InputError(f"{layout.dvc_yaml} is from another release of vidcodex. {remedy}")


def _digest() -> str:
    return f"sha-{value_hash(*map(_entry, STAGES))[:12]}"


def _entry(name: str) -> dict[str, Any]:
    def uncached(paths: Sequence[Path]) -> list[object]:
        return [{str(path): {"cache": False}} for path in paths]

    stage = STAGES[name]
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

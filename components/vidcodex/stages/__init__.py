"""One module for each stage of dvc.yaml, with a `run(layout, params)`: files in, files out."""

STAGES = (
    "prepare",
    "phrases",
    "backbone",
    "features",
    "search",
    "concepts",
    "train",
    "controls",
    "evaluate",
)

"""One module for each stage of dvc.yaml, with a `run(layout, params)`: files in, files out."""

FIXED = "VIDCODEX_FIXED"  # The variable that holds the parameters that are fixed for one run.
STAGES = (
    "prepare",
    "phrases",
    "backbone",
    "features",
    "search",
    "concepts",
    "train",
    "evaluate",
)

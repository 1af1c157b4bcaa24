"""The stages of dvc.yaml. Each of STAGES is a module with a `run(layout, params)`."""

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

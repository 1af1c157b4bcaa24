"""Score a folder of clips with the project's champion. Each run takes up where the last ended."""

from vidcodex import load_model  # First, since it switches off Prefect's analytics.

# isort: split
from pathlib import Path

from prefect import flow


@flow
def score(clips: str, out: str = "reports/scores.jsonl", folder: str = ".") -> dict[str, int]:
    """`out` counts from the project's folder. Give the number of its records with each status."""
    summary = load_model(project=folder).score_to_file(clips, Path(folder, out), update=True)
    return dict(summary.statuses)

"""Score a folder of clips with the project's champion."""

from vidcodex import load_model  # First, since it switches off Prefect's analytics.

# isort: split
from prefect import flow


@flow
def score(clips: str, out: str = "reports/scores.jsonl", folder: str = ".") -> None:
    load_model(project=folder).score_to_file(clips, out)

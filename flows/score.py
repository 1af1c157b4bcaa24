"""Score a folder of clips with the project's champion. Each run takes up where the last ended."""

from vidcodex import load_model  # First, since it switches off Prefect's analytics.

# isort: split
from prefect import flow


@flow
def score(clips: str, out: str = "reports/scores.jsonl", folder: str = ".") -> dict[str, int]:
    """Give the number of `out`'s records with each status."""
    return dict(load_model(project=folder).score_to_file(clips, out, update=True).statuses)

"""Which clips to explain next, as a table that a person can fill in."""

import logging
from pathlib import Path

import pandas as pd

from vidcodex.data.annotations import CLIP_KEY
from vidcodex.data.split import concepts_known, has_few_explanations
from vidcodex.utils.files import as_key, as_text, write_text

TO_LEARN_FROM = 40  # Training clips, in one round.
TO_MEASURE_ON = 50  # Test clips, in all. A verdict takes 30 that are explained and get a reason.

log = logging.getLogger(__name__)


def suggest(clips: pd.DataFrame, *, seed: int) -> pd.DataFrame:
    """Draw unexplained clips at random: some to learn from, and then some to measure on.

    Choosing clips that cover the model's commonest claims gave no truer reasons, and less accuracy.
    Once explaining is well under way, a label that nobody explains is taken to be so on purpose.
    """
    is_done = clips["explained"] if has_few_explanations(clips) else concepts_known(clips)
    left, is_test = clips[~is_done].sample(frac=1, random_state=seed), clips["split"] == "test"
    lacking = max(TO_MEASURE_ON - clips["explained"][is_test].sum(), 0)
    learning = left[left["split"] != "test"].head(TO_LEARN_FROM).assign(purpose="learn")
    measuring = left[left["split"] == "test"].head(lacking).assign(purpose="measure")
    table = pd.concat([learning, measuring])[[*CLIP_KEY, "label", "purpose"]]
    return table.dropna(axis=1, how="all").assign(explanation="")


def write_suggestions(path: Path, table: pd.DataFrame) -> None:
    """Write the table, or remove it if it is empty. One that a person has written in stays."""
    if _is_filled_in(path):
        return
    if table.empty:
        path.unlink(missing_ok=True)
    else:
        safe = table.assign(video=table["video"].map(as_key), label=table["label"].map(as_text))
        write_text(path, safe.to_csv(index=False))


def warn_if_filled_in(path: Path) -> None:
    if _is_filled_in(path):
        log.warning(
            "%s has been written in, but a run does not read it there. Move it beside the labels' "
            "folders, or copy its sentences into your table and delete it.",
            path,
        )


def _is_filled_in(path: Path) -> bool:
    rows = path.read_bytes().splitlines()[1:] if path.exists() else []
    return not all(row.endswith(b",") for row in rows)

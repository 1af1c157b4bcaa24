"""Report on a table that has been read: its problems, a preview, and how long a run would take."""

from pathlib import Path

import pandas as pd

from vidcodex.dataset.annotations import Annotations
from vidcodex.dataset.check import Check
from vidcodex.errors import InputError
from vidcodex.files import PathLike
from vidcodex.params import Params
from vidcodex.project.estimate import estimate_seconds
from vidcodex.reports.page import page_path
from vidcodex.reports.preview_page import write_preview

MAX_PREVIEWS = 10


def check_data(
    data: Annotations,
    videos: Path | None,
    params: Params,
    *,
    preview: PathLike | None,
    rows: list[int],
) -> Check:
    if preview is None and rows:
        raise InputError("Rows are chosen for a preview. Name its file too.")
    if preview is not None:
        if videos is None:
            raise InputError("A preview needs the videos, so it cannot be text-only.")
        write_preview(page_path(preview), _to_preview(data, rows), videos, params.video.sampling)
    return Check.of(data, estimate_s=estimate_seconds(data, videos, params) if videos else None)


def _to_preview(data: Annotations, rows: list[int]) -> pd.DataFrame:
    """Give the rows asked for, or else a training clip of each label."""
    if not rows:
        training = data.rows[data.rows["split"] == "train"]
        return training.drop_duplicates("label").head(MAX_PREVIEWS)
    if missing := set(rows) - set(data.rows["row"]):
        reasons = [f": {drop.reason}" for drop in data.dropped if drop.row == min(missing)]
        raise InputError(f"Row {min(missing)} has no clip to show{''.join(reasons[:1])}.")
    return data.rows[data.rows["row"].isin(rows)]

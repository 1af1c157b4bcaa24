"""Read the times that cut a clip from a longer video."""

import numpy as np
import pandas as pd

from vidcodex.data.annotations import Annotations


def with_times(data: Annotations) -> Annotations:
    for column in ("clip_start_s", "clip_end_s"):
        typed = data.rows[column]
        distinct = pd.Series(typed.unique(), dtype=str)
        seconds = typed.map(dict(zip(distinct, _seconds(distinct), strict=True))).astype(float)
        bad = (typed != "") & ~(np.isfinite(seconds) & (seconds >= 0))
        data = data.without(bad, f"its {column} is '{{{column}}}', not 12.5 (seconds) or 1:30")
        data = data.assign(**{column: seconds[~bad].to_numpy(float)})
    backwards = data.rows["clip_end_s"] <= data.rows["clip_start_s"].fillna(0)
    return data.without(backwards, "its clip_end_s is not after its clip_start_s")


def _seconds(typed: pd.Series) -> pd.Series:
    """Leave "1,500" unread, since it could mean two things."""
    typed = typed.str.normalize("NFKC").str.replace(r"(?<=\d) ?(s|secs?|seconds)$", "", regex=True)
    typed = typed.str.replace(r"^([\d:]+),(\d\d?|\d{4,})$", r"\1.\2", regex=True)
    clock = (
        typed.str.extract(r"^(?:(\d+):)?(\d+):([0-5]\d(?:\.\d+)?)$").astype(float).fillna({0: 0})
    )
    return pd.to_numeric(typed, errors="coerce").astype(float).fillna(clock @ [3600, 60, 1])

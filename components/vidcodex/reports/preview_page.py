"""Show clips as the model will see them."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vidcodex.data.footage import clips_at
from vidcodex.errors import VideoError
from vidcodex.params import Sampling
from vidcodex.reports.page import as_jpeg, picture, write_page
from vidcodex.utils.parallel import map_on_cores
from vidcodex.video.frames import Clip, read_frames

WHOLE_FRAME = Sampling(frames=1, size=480)


def write_preview(path: Path, rows: pd.DataFrame, videos: Path, sampling: Sampling) -> None:
    """`rows` are rows of the table, each of which gets its clip shown."""

    def look(clip: Clip) -> dict[str, Any]:
        try:
            whole, frames = read_frames(clip, WHOLE_FRAME), read_frames(clip, sampling)
        except VideoError as error:
            return {"error": str(error)}
        edges, (_, firsts) = frames.edges_s, np.unique(frames.samples, return_index=True)
        return {
            "error": frames.damage,
            "whole": picture(whole, 0, height=240),
            "seconds": frames.duration_s,
            "gap": edges[1] - edges[0],
            "frames": list(zip(frames.moments_s[firsts], map(as_jpeg, frames.images), strict=True)),
        }

    clips = zip(rows.itertuples(), map_on_cores(look, clips_at(rows, videos)), strict=True)
    write_page(path, "preview_page.html", clips=list(clips), sampling=sampling)

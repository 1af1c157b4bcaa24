"""The video files behind a table: whether they open, and what they hold."""

from pathlib import Path

import numpy as np
import pandas as pd

from vidcodex.dataset.annotations import CLIP_KEY, Annotations
from vidcodex.dataset.clean import without_rare_labels
from vidcodex.dataset.split import SPLITS
from vidcodex.errors import VideoError
from vidcodex.files import file_hash, read_json, write_json
from vidcodex.progress import track
from vidcodex.video.frames import Clip, probe
from vidcodex.video.workers import map_on_cores


def with_readable_videos(data: Annotations, folder: Path, *, memo: Path | None) -> Annotations:
    """Drop the rows whose video does not open, and give the others a `sha256` column.

    `memo` remembers hashes, so that a file is read again only when its size or time changes.
    """
    known: dict[str, str] = read_json(memo) if memo and memo.exists() else {}
    current: dict[str, str] = {}

    def inspect(video: str) -> tuple[str, str]:
        path = folder / video
        if not path.is_file():
            return "", f"there is no such file in {folder}"
        status = path.stat()
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ino} {video}"
        try:
            if stamp not in known:
                probe(path)
            current[stamp] = known.get(stamp) or file_hash(path)
        except VideoError as error:
            return "", str(error)
        return current[stamp], ""

    videos = data.rows["video"].unique()
    results = track(map_on_cores(inspect, videos), "Checking videos", total=len(videos))
    found = dict(zip(videos, results, strict=True))
    if memo:
        write_json(memo, current)
    data = data.assign(
        sha256=data.rows["video"].map(lambda video: found[video][0]),
        problem=data.rows["video"].map(lambda video: found[video][1]),
    )
    return without_rare_labels(data.without(data.rows["problem"] != "", "{video}: {problem}"))


def clips_at(table: pd.DataFrame, folder: Path) -> list[Clip]:
    """Locate the clips of a table that has the columns of CLIP_KEY."""
    keys = table[CLIP_KEY].replace({np.nan: None}).itertuples(index=False)
    return [Clip(folder / video, start, end) for video, start, end in keys]


def without_leaked_copies(data: Annotations) -> Annotations:
    """Drop held-out copies of a file that an earlier split holds under another name."""
    rank = data.rows["split"].map(SPLITS.index)
    leaked = rank > rank.groupby(data.rows["sha256"]).transform("min")
    return data.without(leaked, "{video} is a copy of a video in another split")

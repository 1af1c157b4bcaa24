"""The video files behind a table: whether they can be read, and which hold the same footage."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vidcodex.data.annotations import CLIP_KEY, SPLITS, Annotations
from vidcodex.data.clean import without_rare_labels
from vidcodex.errors import VideoError
from vidcodex.utils.files import file_hash, read_json, write_json
from vidcodex.utils.parallel import map_on_cores
from vidcodex.utils.progress import track
from vidcodex.video.frames import OVERRUN_S, Clip
from vidcodex.video.sources import Remote, version_of
from vidcodex.video.timeline import survey

FACTS = ["sha256", "footage", "duration_s", "damage", "problem"]
MISSING = "there is no such file"


def with_readable_videos(data: Annotations, folder: Path, *, memo: Path | None) -> Annotations:
    """Drop the rows whose clip cannot be read whole, and give the others the columns of FACTS.

    `memo` remembers those, so that a file is read again only when its size or times change.
    """
    known: dict[str, Any] = read_json(memo) if memo and memo.exists() else {}
    current: dict[str, Any] = {}

    def inspect(video: str) -> dict[str, Any]:
        if not (version := version_of(path := folder / video)):
            return {"problem": MISSING}
        stamp = f"{version} {video}"
        try:
            current[stamp] = known.get(stamp) or asdict(survey(path)) | {"sha256": file_hash(path)}
        except VideoError as error:
            return {"problem": str(error)}
        return current[stamp]

    videos = data.rows["video"].unique()
    results = track(map_on_cores(inspect, videos), "Checking videos", total=len(videos))
    facts = pd.DataFrame(list(results), index=videos, columns=FACTS).astype({"duration_s": float})
    if memo:
        write_json(memo, current)
    if missing := (facts["problem"] == MISSING).sum():
        data = data.noting(
            f"{missing} of {len(videos)} videos are missing from {folder.absolute()}. If they are "
            "elsewhere, name their folder with --videos, or data.videos in params.yaml."
        )
    data = data.assign(**facts.loc[data.rows["video"]].set_axis(data.rows.index))
    data = data.without(data.rows["problem"].notna(), "{video}: {problem}")

    # The events that people saw may lie in the part that is missing.
    within = data.rows["clip_end_s"] <= data.rows["duration_s"]
    data = data.without(data.rows["damage"].notna() & ~within, "{video}: {damage}")
    length = data.rows["duration_s"]
    too_late = (data.rows["clip_start_s"] >= length) | (
        data.rows["clip_end_s"] > length + OVERRUN_S
    )
    return data.without(too_late, "its times run past the end of {video}, at {duration_s:g} s")


def without_copies(data: Annotations) -> Annotations:
    """Deal with footage that goes by several names."""
    rows = data.rows[data.rows.groupby("footage")["video"].transform("nunique") > 1]
    twin, leaked = pd.Series("", data.rows.index), pd.Series(False, data.rows.index)
    for _, copies in rows.groupby("footage"):
        rank = copies["split"].map(SPLITS.index)
        earliest = rank.groupby(copies["video"]).min().sort_values(kind="stable")
        first, second = earliest.index[:2]
        twin[copies.index] = np.where(copies["video"] == first, second, first)
        leaked[copies.index] = rank > twin[copies.index].map(earliest)
    data = data.assign(twin=twin)

    by_clip = ["footage", "clip_start_s", "clip_end_s"]
    disputed = data.rows.groupby(by_clip, dropna=False)["label"].transform("nunique") > 1
    data = data.without(disputed, "{video} is the same footage as {twin}, under another label")
    leak = "{video} is the same footage as {twin}, which is in another split"
    data = data.without(leaked[~disputed], leak)
    repeated = data.rows.groupby(by_clip, dropna=False)["video"].transform("nunique") > 1
    kept = "the same footage has several names. All are kept: they share a split and a label."
    return without_rare_labels(data.noting(kept, at=repeated))


def clips_at(table: pd.DataFrame, folder: Path | Remote) -> list[Clip]:
    """Locate the clips of a table that has the columns of CLIP_KEY."""
    keys = table[CLIP_KEY].replace({np.nan: None}).itertuples(index=False)
    return [Clip(folder / video, start, end) for video, start, end in keys]

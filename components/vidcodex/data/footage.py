"""The video files behind a table: where they are, and whether they can be read."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from vidcodex.data.annotations import CLIP_KEY, NO_FRAMES, Annotations
from vidcodex.data.split_file import content_id
from vidcodex.errors import VideoError
from vidcodex.utils.cache import FEATURES, memoize_texts
from vidcodex.utils.files import file_hash
from vidcodex.utils.parallel import map_on_cores
from vidcodex.utils.progress import track
from vidcodex.video.frames import OVERRUN_S, Clip
from vidcodex.video.sources import Remote, is_folder, version_of
from vidcodex.video.timeline import survey

FACTS = ["version", "sha256", "footage", "duration_s", "damage", "problem"]
MISSING = "there is no such file"


def with_readable_videos(data: Annotations, folder: Path) -> Annotations:
    """Drop the rows whose clip cannot be read whole. The others get `content`, and FACTS."""
    folders = [video for video in data.rows["video"].unique() if is_folder(folder / video)]
    data = data.without(data.rows["video"].isin(folders), f"it names a folder. {NO_FRAMES}")
    facts = _survey_all(list(data.rows["video"].unique()), folder)
    if missing := (facts["problem"] == MISSING).sum():
        data = data.noting(
            f"{missing} of {len(facts)} videos are missing from {folder.absolute()}. If they are "
            "elsewhere, name their folder with --videos, or data.videos in params.yaml."
        )
    data = data.assign(**facts.loc[data.rows["video"]].set_axis(data.rows.index))
    data = data.without(data.rows["problem"].notna(), "{video}: {problem}")
    data = data.assign(content=content_id(data.rows["sha256"].astype(str)))

    # The events that people saw may lie in the part that is missing.
    within = data.rows["clip_end_s"] <= data.rows["duration_s"]
    data = data.without(data.rows["damage"].notna() & ~within, "{video}: {damage}")
    length = data.rows["duration_s"]
    too_late = (data.rows["clip_start_s"] >= length) | (
        data.rows["clip_end_s"] > length + OVERRUN_S
    )
    return data.without(too_late, "its times run past the end of {video}, at {duration_s:g} s")


def _survey_all(videos: list[str], folder: Path) -> pd.DataFrame:
    """Give FACTS by video. A sound file is read again only when its size or times change."""
    versions = {video: version_of(folder / video) for video in videos}
    names = {f"{version} {folder.absolute() / v}": v for v, version in versions.items() if version}
    facts = {video: {"problem": MISSING} for video in videos}

    def inspect(key: str) -> bytes | None:
        """Give None for what is not to be remembered: a fault may pass, and a copy may finish."""
        video, path = names[key], folder / names[key]
        try:
            found = asdict(survey(path)) | {"sha256": file_hash(path), "version": versions[video]}
        except VideoError as error:
            facts[video] = {"problem": str(error)}
            return None
        is_steady = version_of(path) == versions[video]
        facts[video] = found if is_steady else {"problem": "the file is still being written"}
        return json.dumps(found).encode() if is_steady and not found["damage"] else None

    def inspect_all(keys: list[str]) -> Iterator[bytes | None]:
        return track(map_on_cores(inspect, keys), "Checking videos", total=len(keys))

    surveys = memoize_texts(inspect_all, list(names), key=["survey", FEATURES.resolve()])
    facts |= {
        v: json.loads(found) for v, found in zip(names.values(), surveys, strict=True) if found
    }
    return pd.DataFrame(list(facts.values()), videos, FACTS).astype({"duration_s": float})


def clips_at(table: pd.DataFrame, folder: Path | Remote) -> list[Clip]:
    """Locate the clips of a table that has the columns of CLIP_KEY."""
    keys = table[CLIP_KEY].replace({np.nan: None}).itertuples(index=False)
    return [Clip(folder / video, start, end) for video, start, end in keys]

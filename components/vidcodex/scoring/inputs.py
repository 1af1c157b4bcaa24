"""Turn the files, folders and tables that a user names into a list of clips."""

import logging
import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypedDict

from vidcodex.errors import InputError, VideoError
from vidcodex.file_kinds import VIDEO_ENDINGS, table_kind, videos_beside
from vidcodex.files import PathLike
from vidcodex.params import Columns
from vidcodex.video.frames import Clip
from vidcodex.video.timeline import timeline_of
from vidcodex.video.workers import map_on_cores

if TYPE_CHECKING:
    import pandas as pd

    from vidcodex.dataset.sources import Source

MIN_WINDOW_S = 0.1

Inputs: TypeAlias = "PathLike | Iterable[PathLike] | pd.DataFrame"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """A clip to score, under the name that its record gets."""

    name: str
    clip: Clip
    problem: str | None = None  # Why it cannot be scored, if that is known already.


class Options(TypedDict, total=False):
    videos: PathLike | None  # The folder that a table's paths start from. Default: the table's.
    window_s: float | None  # Cut each clip into windows of this length.
    step_s: float | None  # From one window's start to the next. Default: the window's length.


def find_clips(
    inputs: Inputs,
    columns: Columns,
    *,
    videos: PathLike | None = None,
    window_s: float | None = None,
    step_s: float | None = None,
) -> list[Job]:
    if window_s is None and step_s is not None:
        raise InputError("A step needs a window. Give its length too.")
    jobs = _as_named(inputs, videos, columns)
    if window_s is None:
        return jobs
    return _in_windows(jobs, window_s=window_s, step_s=window_s if step_s is None else step_s)


def _as_named(inputs: Inputs, videos: PathLike | None, columns: Columns) -> list[Job]:
    """Take each file as it is named, each table's clips, and each folder's videos in name order."""
    if hasattr(inputs, "columns"):
        return _from_table(inputs, Path(videos or "."), columns)
    jobs: list[Job] = []
    for path in map(Path, [inputs] if isinstance(inputs, str | os.PathLike) else inputs):
        if not path.is_dir():
            folder = Path(videos) if videos else videos_beside(path)
            jobs += _from_table(path, folder, columns) if table_kind(path) else [job_for(path)]
        elif found := list(_walk(path, set())):
            jobs += map(job_for, found)
        else:
            endings = " ".join(sorted(VIDEO_ENDINGS))
            raise InputError(f"{path} holds no videos. Files with these endings count: {endings}")
    return jobs


def job_for(video: Path) -> Job:
    return Job(os.fsencode(video).decode("utf-8", "backslashreplace"), Clip(video))


def _in_windows(jobs: list[Job], *, window_s: float, step_s: float) -> list[Job]:
    """Cut each clip into windows. The last ends with the clip, so that all are equally long."""
    if not all(
        math.isfinite(seconds) and seconds >= MIN_WINDOW_S for seconds in (window_s, step_s)
    ):
        raise InputError(f"A window and its step must each last {MIN_WINDOW_S} s or more.")

    def cut(job: Job) -> list[Job]:
        try:
            timeline = timeline_of(job.clip.video)
        except VideoError:
            return [job]
        first, end = job.clip.start_s or 0.0, min(job.clip.end_s or math.inf, timeline.duration_s)
        if job.problem or end - first <= window_s:
            return [job]
        count = math.ceil(round((end - first - window_s) / step_s, 3)) + 1
        starts = (min(first + n * step_s, end - window_s) for n in range(count))
        clips = [Clip(job.clip.video, round(s, 3), round(s + window_s, 3)) for s in starts]
        if timeline.damage:  # An open end lets the last record say what is missing.
            clips[-1] = replace(clips[-1], end_s=job.clip.end_s)
        return [Job(job.name, clip) for clip in clips]

    return [window for windows in map_on_cores(cut, jobs) for window in windows]


def _from_table(table: "Source", folder: Path, columns: Columns) -> list[Job]:
    """Give each distinct clip once, and a job that fails for each row that names none."""
    from vidcodex.dataset.annotations import CLIP_KEY
    from vidcodex.dataset.footage import clips_at
    from vidcodex.dataset.names import with_video_paths
    from vidcodex.dataset.table import read_clip_table
    from vidcodex.dataset.times import with_times

    data = with_times(with_video_paths(read_clip_table(table, columns), folder))
    for note in data.notes:
        log.warning("%s", note)
    rows = data.rows.drop_duplicates(CLIP_KEY)
    jobs = dict(zip(rows["row"], map(Job, rows["video"], clips_at(rows, folder)), strict=True))
    for drop in data.dropped:
        jobs[drop.row] = Job(drop.video, Clip(folder), f"row {drop.row}: {drop.reason}")
    return [jobs[row] for row in sorted(jobs)]


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Skip what is hidden, and follow links, but into no folder twice."""
    seen.add(folder.resolve())
    for entry in sorted(entry for entry in folder.iterdir() if not entry.name.startswith(".")):
        if not entry.is_dir():
            yield from [entry] * (entry.suffix.lower() in VIDEO_ENDINGS)
        elif entry.resolve() not in seen:
            yield from _walk(entry, seen)

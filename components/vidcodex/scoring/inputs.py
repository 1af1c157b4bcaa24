"""Turn the files, folders and tables that a user names into clips, one at a time."""

import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypedDict

from vidcodex.errors import InputError, VideoError
from vidcodex.file_kinds import VIDEO_ENDINGS, table_kind, videos_beside
from vidcodex.files import PathLike
from vidcodex.params import Columns
from vidcodex.scoring.listing import is_folder, videos_in, with_version
from vidcodex.scoring.windows import Windows, windows_of
from vidcodex.video.frames import Clip
from vidcodex.video.isolation import isolated
from vidcodex.video.sources import Remote, locate, version_of
from vidcodex.video.timeline import timeline_of
from vidcodex.workers import map_on_cores

if TYPE_CHECKING:
    import pandas as pd

    from vidcodex.dataset.sources import Source

Inputs: TypeAlias = "PathLike | Iterable[PathLike] | pd.DataFrame"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """A clip to score, under the name that its record gets."""

    name: str
    clip: Clip
    problem: str | None = None  # Why it cannot be scored, if that is known already.
    version: str = ""  # The file's, from before it is read. Empty if there is no such file.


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
    allow_empty: bool = False,
) -> Iterator[Job]:
    windows = windows_of(window_s, step_s)
    jobs = _as_named(inputs, videos, columns, allow_empty=allow_empty)
    return _in_windows(jobs, windows) if windows else jobs


def job_for(video: Path | Remote) -> Job:
    name = os.fsencode(str(video)).decode("utf-8", "backslashreplace")
    return Job(name, Clip(video), version=version_of(video))


def _as_named(
    inputs: Inputs, videos: PathLike | None, columns: Columns, *, allow_empty: bool
) -> Iterator[Job]:
    """Take each file as it is named, each table's clips, and each folder's videos in name order."""
    if hasattr(inputs, "columns"):
        yield from _from_table(inputs, locate(videos or "."), columns)
        return
    for place in map(locate, [inputs] if isinstance(inputs, str | os.PathLike) else inputs):
        if is_folder(place):
            yield from _from_folder(place, allow_empty=allow_empty)
        elif isinstance(place, Remote):
            if table_kind(Path(place.path)):
                raise InputError(f"Copy the table {place} to this machine, and pass --videos.")
            yield job_for(with_version(place))
        elif table_kind(place):
            yield from _from_table(place, locate(videos or videos_beside(place)), columns)
        else:
            yield job_for(place)


def _from_folder(folder: Path | Remote, *, allow_empty: bool) -> Iterator[Job]:
    job = None
    for video in videos_in(folder):
        yield (job := job_for(video))
    if job is None and not allow_empty:
        endings = " ".join(sorted(VIDEO_ENDINGS))
        raise InputError(f"{folder} holds no videos. Files with these endings count: {endings}")


def _in_windows(jobs: Iterable[Job], windows: Windows) -> Iterator[Job]:
    def cut(job: Job) -> Iterable[Job]:
        if job.problem:
            return [job]
        try:
            timeline = isolated(timeline_of, job.clip.video)
        except VideoError as error:
            return [replace(job, problem=str(error))]
        return (replace(job, clip=clip) for clip in windows.of(job.clip, timeline))

    return (window for found in map_on_cores(cut, jobs) for window in found)


def _from_table(table: "Source", folder: Path | Remote, columns: Columns) -> Iterator[Job]:
    """Give each distinct clip once, and a job that fails for each row that names none."""
    from vidcodex.dataset.annotations import CLIP_KEY
    from vidcodex.dataset.footage import clips_at
    from vidcodex.dataset.names import with_video_paths
    from vidcodex.dataset.table import read_clip_table
    from vidcodex.dataset.times import with_times

    local = folder if isinstance(folder, Path) else None
    data = with_times(with_video_paths(read_clip_table(table, columns), local))
    for note in data.notes:
        log.warning("%s", note)
    rows = data.rows.drop_duplicates(CLIP_KEY)
    jobs = dict(zip(rows["row"], map(Job, rows["video"], clips_at(rows, folder)), strict=True))
    for drop in data.dropped:
        jobs[drop.row] = Job(drop.video, Clip(folder), f"row {drop.row}: {drop.reason}")

    def dated(job: Job) -> Job:
        video = job.clip.video
        if job.problem or isinstance(video, bytes):
            return job
        video = with_version(video) if isinstance(video, Remote) else video
        return replace(job, clip=replace(job.clip, video=video), version=version_of(video))

    return map_on_cores(dated, (jobs[row] for row in sorted(jobs)))

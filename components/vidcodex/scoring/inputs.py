"""Turn the files, folders and tables that a user names into clips or windows, one at a time."""

import logging
import math
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from vidcodex.errors import InputError, VideoError
from vidcodex.params import Columns
from vidcodex.utils.files import VIDEO_ENDINGS, PathLike, table_kind, videos_beside
from vidcodex.utils.parallel import map_on_cores
from vidcodex.video.frames import Clip
from vidcodex.video.isolation import isolated
from vidcodex.video.sources import Remote, is_folder, locate, version_of, videos_in, with_version
from vidcodex.video.timeline import Timeline, timeline_of

if TYPE_CHECKING:
    import pandas as pd

    from vidcodex.data.formats import Source

MIN_WINDOW_S = 0.1
MAX_KINDS = 8  # Of files passed over, in one message.
EMPTIED = "its clips have gone, and their records are kept. Mount it again, or remove it"
type Inputs = PathLike | Iterable[PathLike] | pd.DataFrame

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Windows:
    length_s: float
    step_s: float

    def __post_init__(self) -> None:
        if not all(MIN_WINDOW_S <= seconds < math.inf for seconds in (self.length_s, self.step_s)):
            raise InputError(f"A window and its step must each last {MIN_WINDOW_S} s or more.")

    def of(self, clip: Clip, timeline: Timeline) -> Iterator[Clip]:
        """The last window ends with the clip, so that all are equally long."""
        first, end = clip.start_s or 0.0, min(clip.end_s or math.inf, timeline.duration_s)
        if end - first <= self.length_s:
            yield clip
            return
        last = math.ceil(round((end - first - self.length_s) / self.step_s, 3))
        for number in range(last + 1):
            start = min(first + number * self.step_s, end - self.length_s)
            # An open end lets the last record say what is missing.
            is_open = number == last and timeline.damage
            stop = clip.end_s if is_open else round(start + self.length_s, 3)
            yield Clip(clip.video, round(start, 3), stop)


def windows_of(window_s: float | None, step_s: float | None) -> Windows | None:
    if window_s is not None:
        return Windows(float(window_s), float(window_s if step_s is None else step_s))
    if step_s is not None:
        raise InputError("A step needs a window. Give its length too.")
    return None


@dataclass(frozen=True)
class Job:
    """A clip to score, under the name that its record gets."""

    name: str
    clip: Clip
    problem: str | None = None  # Why it cannot be scored, if that is known already.
    version: str = ""  # The file's, from before it is read. Empty if there is no such file.

    @property
    def is_empty_folder(self) -> bool:
        return self.problem == EMPTIED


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
    """With `allow_empty`, an empty folder gives a job that fails: it may be a mount point."""
    windows = windows_of(window_s, step_s)
    jobs = _as_named(inputs, videos, columns, allow_empty=allow_empty)
    return _in_windows(jobs, windows) if windows else jobs


def job_for(video: Path | Remote) -> Job:
    return Job(name_of(video), Clip(video), version=version_of(video))


def name_of(place: PathLike | Remote) -> str:
    """Give text that can be stored, even if the path is not UTF-8."""
    return os.fsencode(str(place)).decode("utf-8", "backslashreplace")


def _as_named(
    inputs: Inputs, videos: PathLike | None, columns: Columns, *, allow_empty: bool
) -> Iterator[Job]:
    """Take each file as it is named, each table's clips, and each folder's videos in name order."""
    if hasattr(inputs, "columns"):
        yield from _from_table(inputs, locate(videos or "."), columns, allow_empty=allow_empty)
        return
    for place in map(locate, [inputs] if isinstance(inputs, str | os.PathLike) else inputs):
        if is_folder(place):
            yield from _from_folder(place, allow_empty=allow_empty)
        elif isinstance(place, Remote):
            if table_kind(Path(place.path)):
                raise InputError(f"Copy the table {place} to this machine, and pass --videos.")
            yield job_for(with_version(place))
        elif table_kind(place):
            folder = locate(videos or videos_beside(place))
            yield from _from_table(place, folder, columns, allow_empty=allow_empty)
        else:
            yield job_for(place)


def _from_folder(folder: Path | Remote, *, allow_empty: bool) -> Iterator[Job]:
    job, kinds, empty = None, Counter[str](), list[Path | Remote]()

    def passed_over(entry: Path | Remote) -> None:
        if (path := Path(str(entry))).name.startswith("."):
            kinds["hidden"] += 1
        elif isinstance(entry, Path) and _is_vacant(entry):
            empty.append(entry)
        else:
            kinds[name_of(path.suffix.lower()) or "with no ending"] += 1

    for video in videos_in(folder, passed_over=passed_over):
        yield (job := job_for(video))
    if kinds:
        _tell_passed_over(folder, kinds)
    if allow_empty:
        yield from map(_emptied, empty if job else [folder])
    elif job is None:
        endings = " ".join(sorted(VIDEO_ENDINGS))
        raise InputError(f"{folder} holds no videos. Files with these endings count: {endings}")


def _tell_passed_over(folder: Path | Remote, kinds: Counter[str]) -> None:
    counts = [f"{count} {kind}" for kind, count in kinds.most_common(MAX_KINDS)]
    log.warning(
        "Passed over %s in %s: %s. To score such a file, name it.",
        "1 file" if kinds.total() == 1 else f"{kinds.total()} files",
        folder,
        ", ".join(counts) + (" and others" if len(kinds) > MAX_KINDS else ""),
    )


def _is_vacant(path: Path) -> bool:
    """Tell an empty folder, or a link to nothing: what a share leaves when it is not mounted."""
    try:
        with os.scandir(path) as entries:
            return not any(entries)
    except (OSError, ValueError) as error:
        return isinstance(error, FileNotFoundError) and path.is_symlink()


def _emptied(folder: Path | Remote) -> Job:
    return Job(name_of(folder), Clip(folder), EMPTIED)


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


def _from_table(
    table: Source, folder: Path | Remote, columns: Columns, *, allow_empty: bool
) -> Iterator[Job]:
    """Give each distinct clip once, and a job that fails for each row that names none."""
    from vidcodex.data.annotations import CLIP_KEY
    from vidcodex.data.clip_keys import with_times, with_video_paths
    from vidcodex.data.footage import clips_at
    from vidcodex.data.table import read_clip_table

    local = folder if isinstance(folder, Path) else None
    data = with_times(with_video_paths(read_clip_table(table, columns), local))
    for note in data.notes:
        log.warning("%s", note)
    rows = data.rows.drop_duplicates(CLIP_KEY)
    found = map(Job, rows["video"], clips_at(rows, folder), strict=True)
    jobs = dict(zip(rows["row"], found, strict=True))
    for drop in data.dropped:
        jobs[drop.row] = Job(drop.video, Clip(folder), f"row {drop.row}: {drop.reason}")

    def dated(job: Job) -> Job:
        video = job.clip.video
        if job.problem or isinstance(video, bytes):
            return job
        video = with_version(video) if isinstance(video, Remote) else video
        return replace(job, clip=replace(job.clip, video=video), version=version_of(video))

    above_missing = set[Path]()
    for job in map_on_cores(dated, (jobs[row] for row in sorted(jobs))):
        if allow_empty and not job.version and isinstance(job.clip.video, Path):
            above_missing.update(job.clip.video.parents)
        yield job
    yield from map(_emptied, filter(_is_vacant, sorted(above_missing)))

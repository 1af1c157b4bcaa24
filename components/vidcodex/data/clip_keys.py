"""From what a table says of a clip to the path of its file, and the times that cut it."""

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd

from vidcodex.data.annotations import Annotations
from vidcodex.data.label_studio import served_paths
from vidcodex.data.spelling import fold
from vidcodex.utils.files import COMMON_ENDINGS, VIDEO_ENDINGS
from vidcodex.video.sources import videos_in

URL = re.compile(
    r"[a-z][a-z0-9+.-]+://(?P<host>[^/?#]*)(?P<path>[^?#]*)(?P<query>[^#]*)", re.IGNORECASE
)
ABSOLUTE = re.compile(r"([a-z]:)?/", re.IGNORECASE)


def with_video_paths(data: Annotations, folder: Path | None) -> Annotations:
    """Give each video one spelling: with a `folder`, that of its file. No address is opened."""
    data = data.without(data.rows["video"] == "", "it names no video")
    served = {name: paths for name in data.rows["video"].unique() if (paths := served_paths(name))}
    found = {name: paths[-1:] for name, paths in served.items()}
    if served and folder:
        find = finder(os.path.relpath(str(video), folder) for video in videos_in(folder))
        found = {n: next(filter(None, map(find, paths)), paths[-1:]) for n, paths in served.items()}
        torn = {name: " or ".join(files) for name, files in found.items() if files[1:]}
        data = data.assign(files=data.rows["video"].map(torn))
        data = data.without(data.rows["files"].notna(), "{video} could be {files}")
    typed = data.rows["video"]
    tidied = {name: _path_and_address(name) for name in typed.unique()}
    elsewhere = {name: path for name, (_, path) in tidied.items() if path and not URL.match(name)}
    tails = _tails(set(elsewhere.values()), folder)
    tidied |= {name: (tails[path], path) for name, path in elsewhere.items()}
    tidied |= {name: (files[0], name) for name, files in found.items()}
    data = data.assign(
        video=typed.map(lambda name: tidied[name][0]),
        address=typed.map(lambda name: tidied[name][1]),
    )
    addresses = data.rows["address"].groupby(data.rows["video"]).transform("nunique")
    data = data.without(addresses > 1, "different addresses end in the file name {video}")
    return _with_real_files(data, folder) if folder else data


def finder(videos: Iterable[str]) -> Callable[[str], list[str]]:
    """Make a function that gives the videos that a name could mean.

    A name may have more or fewer folders than the video's path, another case, and no ending.
    """
    by_name = defaultdict(list)
    for video in videos:
        name = posixpath.basename(video)
        for spelling in {_as_uploaded(name), _as_uploaded(posixpath.splitext(name)[0])}:
            by_name[spelling].append(video)

    def find(typed: str) -> list[str]:
        path = posixpath.normpath((served_paths(typed) or [typed])[-1].replace("\\", "/"))
        *folders, name = path.split("/")
        found = [
            video
            for video in by_name.get(_as_uploaded(name), [])
            if all(
                fold(own) == fold(given)
                for own, given in zip(video.split("/")[-2::-1], folders[::-1], strict=False)
            )
        ]
        return [video for video in found if f"/{path}".endswith(f"/{video}")] or found

    return find


def _as_uploaded(name: str) -> str:
    """Web servers store "My clip (2).mp4" as "My_clip_2.mp4"."""
    return re.sub(r"[^-\w.]", "", fold(name).replace(" ", "_"))


def _path_and_address(typed: str) -> tuple[str, str | None]:
    """Give a path, and the address that it was cut from, if it was."""
    if url := URL.match(typed):
        name = posixpath.basename(path := unquote(url["path"]).rstrip("/"))
        # After a file's name, a query is a signature. After "watch", it says which video.
        query = "" if Path(name).suffix.lower() in VIDEO_ENDINGS else url["query"]
        return name or typed, url["host"] + path + query
    path = posixpath.normpath(typed.replace("\\", "/"))
    on_another_machine = ABSOLUTE.match(path) and not os.path.isdir(posixpath.dirname(path))  # noqa: PTH112
    return (posixpath.basename(path), path) if on_another_machine else (path, None)


def _tails(paths: set[str], folder: Path | None) -> dict[str, str]:
    """Cut each of another machine's paths to the longest tail that is in the folder."""
    if folder is None:  # Nothing can be looked up, so paths that share a name stay apart.
        uses = Counter(names := list(map(posixpath.basename, paths)))
        return {p: p if uses[name] > 1 else name for p, name in zip(paths, names, strict=True)}
    files_named = _file_finder(folder)

    def tail(path: str) -> str:
        parts = [part for part in path.split("/")[1:] if part]
        tails = ("/".join(parts[start:]) for start in range(len(parts) - 1))
        return next(filter(files_named, tails), posixpath.basename(path))

    return {path: tail(path) for path in paths}


def _file_finder(folder: Path) -> Callable[[str], list[str]]:
    """Make a function that finds files, also if named without their ending, or in another case."""

    @cache
    def listing(directory: str) -> dict[str, list[str]]:
        found = defaultdict(list)
        for name in next(os.walk(folder / directory), ("", [], list[str]()))[2]:
            if Path(name).suffix.lower() in VIDEO_ENDINGS:
                for spelling in (name, Path(name).stem):
                    found[fold(spelling)].append(posixpath.join(directory, name))
        return found

    def candidates(video: str) -> list[str]:
        directory, name = posixpath.split(video)
        if "\0" in video or os.path.isfile(folder / video):  # noqa: PTH113  # Path's can raise.
            return [video]
        files = sorted(listing(directory).get(fold(name), []))
        # A camera's preview or a recorder's own file may lie beside the MP4 of the same name.
        return [file for file in files if Path(file).suffix.lower() in COMMON_ENDINGS] or files

    return candidates


def _with_real_files(data: Annotations, folder: Path) -> Annotations:
    files_named = _file_finder(folder)
    found = data.rows["video"].map(
        {video: files_named(video) or [video] for video in data.rows["video"].unique()}
    )
    data = data.assign(files=found.str.join(" or "))
    data = data.without(found.str.len() > 1, "{video} could be {files}")
    return data.assign(video=data.rows["files"])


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

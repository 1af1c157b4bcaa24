"""From what a table's `video` column says to the path of a file."""

import os
import posixpath
import re
import unicodedata
from collections import defaultdict
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from vidcodex.dataset.annotations import Annotations
from vidcodex.file_kinds import VIDEO_ENDINGS

URL = re.compile(r"[a-z][a-z0-9+.-]+://[^/?#]*(?P<path>[^?#]*)(?P<query>[^#]*)", re.IGNORECASE)
WINDOWS_DRIVE = re.compile(r"[a-z]:/", re.IGNORECASE)


def with_video_paths(data: Annotations, folder: Path | None) -> Annotations:
    """Give each video one spelling: with a `folder`, that of its file. No address is opened."""
    data = data.without(data.rows["video"] == "", "it names no video")
    typed = data.rows["video"]
    tidied = {name: _tidy(name) for name in typed.unique()}
    data = data.assign(
        video=typed.map(lambda name: tidied[name][0]),
        address=typed.map(lambda name: tidied[name][1]),
    )
    addresses = data.rows["address"].groupby(data.rows["video"]).transform("nunique")
    data = data.without(addresses > 1, "different addresses end in the file name {video}")
    return _with_real_files(data, folder) if folder else data


def _tidy(typed: str) -> tuple[str, str | None]:
    """Give a path, and the address that it was cut from, if it was."""
    if url := URL.match(typed):
        name = posixpath.basename(path := unquote(url["path"]).rstrip("/"))
        # After a file's name, a query is a signature. After "watch", it says which video.
        return name or typed, path + url["query"] * (Path(name).suffix.lower() not in VIDEO_ENDINGS)
    path = posixpath.normpath(typed.replace("\\", "/"))
    is_foreign = WINDOWS_DRIVE.match(path) and os.name != "nt"
    return (posixpath.basename(path), path) if is_foreign else (path, None)


def _with_real_files(data: Annotations, folder: Path) -> Annotations:
    """Find files that are named without their ending, or in another case."""

    @cache
    def listing(directory: str) -> dict[str, list[str]]:
        found = defaultdict(list)
        for name in next(os.walk(folder / directory), ("", [], list[str]()))[2]:
            if Path(name).suffix.lower() in VIDEO_ENDINGS:
                for spelling in (name, Path(name).stem):
                    found[_fold(spelling)].append(posixpath.join(directory, name))
        return found

    def candidates(video: str) -> list[str]:
        directory, name = posixpath.split(video)
        if "\0" in video or os.path.isfile(folder / video):  # noqa: PTH113  # Path's can raise.
            return [video]
        return sorted(listing(directory).get(_fold(name), [video]))

    found = data.rows["video"].map(
        {video: candidates(video) for video in data.rows["video"].unique()}
    )
    data = data.assign(files=found.str.join(" or "))
    data = data.without(found.str.len() > 1, "{video} could be {files}")
    return data.assign(video=data.rows["files"])


def _fold(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()

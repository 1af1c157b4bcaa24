"""Turn the files and folders that a user names into a list of videos."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from vidcodex.errors import InputError
from vidcodex.files import PathLike

VIDEO_ENDINGS = frozenset(
    ".3gp .asf .avi .dv .flv .gif .h264 .hevc .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts "
    ".mxf .ogv .ts .webm .wmv .y4m".split()
)


def find_videos(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    """Take each file as it is named, and each folder's videos, at any depth, in name order."""
    videos: list[Path] = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if not path.is_dir():
            videos.append(path)
        elif found := list(_walk(path, set())):
            videos += found
        else:
            endings = " ".join(sorted(VIDEO_ENDINGS))
            raise InputError(f"{path} holds no videos. Files with these endings count: {endings}")
    return videos


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Skip what is hidden, and follow links, but into no folder twice."""
    seen.add(folder.resolve())
    for entry in sorted(entry for entry in folder.iterdir() if not entry.name.startswith(".")):
        if not entry.is_dir():
            yield from [entry] * (entry.suffix.lower() in VIDEO_ENDINGS)
        elif entry.resolve() not in seen:
            yield from _walk(entry, seen)

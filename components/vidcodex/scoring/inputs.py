"""Turn the files and folders that a user names into a list of videos."""

import os
from collections.abc import Iterable
from pathlib import Path

from vidcodex.errors import InputError

PathLike = str | os.PathLike[str]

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
        elif found := sorted(file for file in path.rglob("*") if _is_video(file, path)):
            videos += found
        else:
            endings = " ".join(sorted(VIDEO_ENDINGS))
            raise InputError(f"{path} holds no videos. Files with these endings count: {endings}")
    return videos


def _is_video(file: Path, folder: Path) -> bool:
    hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
    return file.suffix.lower() in VIDEO_ENDINGS and not hidden and not file.is_dir()

"""Keep each clip's features, so that a later run decodes only the clips that are new."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from vidcodex.errors import VideoError
from vidcodex.files import cache_folder, code_hash, file_hash, value_hash, whole
from vidcodex.params import Sampling
from vidcodex.video.backbone import Backbone, Precision
from vidcodex.video.frames import Clip, read_frames


@dataclass(frozen=True)
class Extract:
    features: NDArray[np.float16] | None  # None if the clip cannot be read.
    duration_s: float = 0.0
    problem: str = ""


def extract(clip: Clip, backbone: Backbone, sampling: Sampling) -> Extract:
    try:
        frames = read_frames(clip, sampling)
    except VideoError as error:
        return Extract(None, problem=str(error))
    return Extract(backbone.features(frames), frames.duration_s, frames.damage or "")


class FeatureCache:
    """Features by content and segment, in a folder for each graph, sampling and decoder."""

    def __init__(self, graph: Path, sampling: Sampling, precision: Precision) -> None:
        code = code_hash(__file__)
        key = value_hash(file_hash(graph), sampling.model_dump(), precision, code, av.__version__)
        self._folder = cache_folder("features") / key[:16]

    def has(self, clip: Clip, content_hash: str) -> bool:
        return self._path(clip, content_hash).exists()

    def get(self, clip: Clip, content_hash: str) -> Extract | None:
        try:
            with np.load(self._path(clip, content_hash)) as saved:
                return Extract(saved["features"], float(saved["duration_s"]), str(saved["problem"]))
        except (OSError, EOFError, ValueError, zipfile.BadZipFile):
            return None

    def put(self, clip: Clip, content_hash: str, found: Extract) -> None:
        with whole(self._path(clip, content_hash)) as draft:
            np.savez(draft, **vars(found))

    def _path(self, clip: Clip, content_hash: str) -> Path:
        return self._folder / f"{value_hash(content_hash, clip.start_s, clip.end_s)}.npz"

"""The feature cache, by which a later run decodes only the clips that are new."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidcodex.errors import VideoError
from vidcodex.features.backbone import Backbone, Precision
from vidcodex.params import Sampling
from vidcodex.utils.cache import FEATURES
from vidcodex.utils.files import file_hash, value_hash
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
    """Features by content and segment, for one graph and sampling. `store` is an open cache."""

    def __init__(self, store: Any, graph: Path, sampling: Sampling, precision: Precision) -> None:
        self._store = store
        self._recipe = file_hash(graph), sampling.model_dump(), precision, FEATURES.resolve()

    def has(self, clip: Clip, content_hash: str) -> bool:
        return self._key(clip, content_hash) in self._store

    def get(self, clip: Clip, content_hash: str) -> Extract | None:
        content = self._store.get(self._key(clip, content_hash), b"", retry=True)
        try:
            with np.load(io.BytesIO(content)) as saved:
                return Extract(saved["features"], float(saved["duration_s"]), str(saved["problem"]))
        except (EOFError, ValueError, zipfile.BadZipFile):
            return None

    def put(self, clip: Clip, content_hash: str, found: Extract) -> None:
        np.savez(content := io.BytesIO(), **vars(found))
        self._store.set(self._key(clip, content_hash), content.getvalue(), retry=True)

    def _key(self, clip: Clip, content_hash: str) -> str:
        return value_hash(self._recipe, content_hash, clip.start_s, clip.end_s)

"""The feature cache, by which a later run decodes only the clips that are new."""

import io
import json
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
from vidcodex.video.dead_feed import DeadFeed
from vidcodex.video.frames import Clip, read_frames


@dataclass(frozen=True)
class Extract:
    features: NDArray[np.float16] | None  # None if the clip cannot be read whole.
    duration_s: float = 0.0
    dead_feed: DeadFeed | None = None
    problem: str = ""


def extract(clip: Clip, backbone: Backbone, sampling: Sampling) -> Extract:
    try:
        frames = read_frames(clip, sampling)
    except VideoError as error:
        return Extract(None, problem=str(error))
    if frames.damage:  # The events that people saw may lie in the part that is missing.
        return Extract(None, problem=frames.damage)
    return Extract(backbone.features(frames), frames.duration_s, frames.dead_feed)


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
                return Extract(saved["features"], **json.loads(str(saved["facts"])))
        except EOFError, ValueError, zipfile.BadZipFile:
            return None

    def put(self, clip: Clip, content_hash: str, found: Extract) -> None:
        """Keep a clip that was read whole. A failure may not happen again, so it is not kept."""
        if found.features is None:
            return
        facts = json.dumps({"duration_s": found.duration_s, "dead_feed": found.dead_feed})
        np.savez(content := io.BytesIO(), features=found.features, facts=facts)
        self._store.set(self._key(clip, content_hash), content.getvalue(), retry=True)

    def _key(self, clip: Clip, content_hash: str) -> str:
        return value_hash(self._recipe, content_hash, clip.start_s, clip.end_s)

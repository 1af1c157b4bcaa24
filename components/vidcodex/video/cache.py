"""Keep each clip's features, so that a later run decodes only the clips that are new."""

import zipfile
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from vidcodex.files import cache_folder, file_hash, value_hash, whole
from vidcodex.params import Sampling
from vidcodex.video import backbone, frames, timeline
from vidcodex.video.backbone import Backbone
from vidcodex.video.frames import Clip, read_frames


class FeatureCache:
    """Features by content and segment, in a folder for each graph, sampling and decoder."""

    def __init__(self, graph: Path, sampling: Sampling) -> None:
        self.backbone = Backbone(graph)
        self._sampling = sampling
        code = [file_hash(Path(str(module.__file__))) for module in (timeline, frames, backbone)]
        key = value_hash(file_hash(graph), sampling.model_dump(), code, av.__version__)
        self._folder = cache_folder("features") / key[:16]

    def features(self, clip: Clip, content_hash: str) -> tuple[NDArray[np.float16], str]:
        """Give the clip's features, and what is damaged in it, if anything."""
        path = self._folder / f"{value_hash(content_hash, clip.start_s, clip.end_s)}.npz"
        try:
            with np.load(path) as saved:
                return saved["features"], str(saved["damage"])
        except (OSError, EOFError, ValueError, zipfile.BadZipFile):
            sampled = read_frames(clip, self._sampling)
        features, damage = self.backbone.features(sampled), sampled.damage or ""
        with whole(path) as draft:
            np.savez(draft, features=features, damage=damage)
        return features, damage

"""Run the backbone graph over a clip's frames."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidcodex.video.frames import Frames
from vidcodex.video.runtime import open_graph

GPU_BATCH = 32
APPEARANCE_WIDTH = "appearance_width"


class Backbone:
    """Gives each frame a row of features: first what it shows, then where it shows it."""

    def __init__(self, graph: Path) -> None:
        self._session = open_graph(graph, gpu=True)
        on_gpu = "CUDAExecutionProvider" in self._session.get_providers()
        self._batch = GPU_BATCH if on_gpu else 1  # One frame's activations fit a core's cache.
        self.width: int = self._session.get_outputs()[0].shape[1]
        metadata = self._session.get_modelmeta().custom_metadata_map
        self.appearance_width = int(metadata[APPEARANCE_WIDTH])

    def features(self, frames: Frames) -> NDArray[np.float16]:
        """Give [frames, width], rounded as it is stored so that scoring sees what training saw."""
        rows = [
            self._session.run(None, {"images": frames.images[start : start + self._batch]})[0]
            for start in range(0, len(frames.images), self._batch)
        ]
        return np.concatenate(rows)[frames.samples].astype(np.float16)

"""Run the backbone graph over a clip's frames."""

from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from vidcodex.features.batching import Run, SharedBatches, in_batches
from vidcodex.features.fp16 import in_fp16, runner
from vidcodex.utils.onnx_runtime import CUDA, Device, open_graph, provider_of
from vidcodex.utils.parallel import core_count
from vidcodex.video.frames import Frames

Precision = Literal["single", "half"]

CPU_BATCH = 4  # More frames' activations would not fit the cache.
GPU_BATCH, GPU_MULTIPLE = 128, 16
CLIPS_ON_GPU = 8  # While these are there, every core has another to decode.
APPEARANCE_WIDTH = "appearance_width"


class Backbone:
    """Gives each frame a row of features: first what it shows, then where it shows it.

    `precision` is the least that is allowed. Only a GPU uses half, and only where that is safe.
    """

    def __init__(
        self, graph: Path, *, device: Device = "auto", precision: Precision = "single"
    ) -> None:
        session = open_graph(graph, device=device)
        self.provider = provider_of(session)
        self.size: int = session.get_inputs()[0].shape[1]
        self.width: int = session.get_outputs()[0].shape[1]
        self.appearance_width = int(session.get_modelmeta().custom_metadata_map[APPEARANCE_WIDTH])
        self.precision: Precision = "single"
        self.clips_at_once = core_count()

        run = runner(session)
        self._run: Run = partial(in_batches, run, size=CPU_BATCH)
        if self.provider == CUDA:
            if precision == "half" and (half := in_fp16(graph, run, size=self.size, device="cuda")):
                run, self.precision = half, "half"
            self._run = SharedBatches(run, size=GPU_BATCH, multiple=GPU_MULTIPLE)
            self.clips_at_once += CLIPS_ON_GPU

    def features(self, frames: Frames) -> NDArray[np.float16]:
        """Give [frames, width], rounded as it is stored so that scoring sees what training saw."""
        return self._run(frames.images)[frames.samples].astype(np.float16)

"""Run the backbone graph over clips' frames: on a GPU, in shared batches and in fp16 if it can."""

import math
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Literal

import numpy as np
import onnxruntime as ort
from numpy.typing import NDArray

from vidcodex.features.streams import Streams
from vidcodex.utils.onnx_runtime import CUDA, Device, open_graph, provider_of
from vidcodex.utils.parallel import core_count
from vidcodex.video.frames import Frames

Images = NDArray[np.uint8]
Rows = NDArray[np.float32]
Run = Callable[[Images], Rows]
Precision = Literal["single", "half"]

CPU_BATCH = 4  # More frames' activations would not fit the cache.
GPU_BATCH, GPU_MULTIPLE = 128, 16
CLIPS_ON_GPU = 8  # While these are there, every core has another to decode.
# Of a frame's features' length. The next frame of a video differs by 5 to 25%.
MAX_ERROR = 0.02
PROBES = 16
# Sums over a whole frame lose digits or overflow.
KEPT_SINGLE = ["BatchNormalization", "LayerNormalization", "Softmax", "Pow"]


def in_batches(run: Run, images: Images, *, size: int) -> Rows:
    return np.concatenate([run(images[at : at + size]) for at in range(0, len(images), size)])


class SharedBatches:
    """A GPU idles on one clip's frames. So the thread that finds it free runs all that has come."""

    def __init__(self, run: Run, *, size: int, multiple: int) -> None:
        self._run, self._size, self._multiple = run, size, multiple
        self._arrived: SimpleQueue[tuple[Images, Future[Rows]]] = SimpleQueue()
        self._device = threading.Lock()

    def __call__(self, images: Images) -> Rows:
        self._arrived.put((images, result := Future[Rows]()))
        with self._device:
            if not result.done():
                self._serve([self._arrived.get() for _ in range(self._arrived.qsize())])
        return result.result()

    def _serve(self, requests: list[tuple[Images, Future[Rows]]]) -> None:
        parts, results = zip(*requests, strict=True)
        ends = np.cumsum([len(part) for part in parts])
        try:
            # cuDNN plans anew for each shape, so there are only a few.
            filler = np.zeros((-ends[-1] % self._multiple, *parts[0].shape[1:]), np.uint8)
            rows = in_batches(self._run, np.concatenate([*parts, filler]), size=self._size)
        except BaseException as error:
            for result in results:
                result.set_exception(error)
        else:
            for result, own in zip(results, np.split(rows, ends), strict=False):
                result.set_result(own)


class Backbone:
    """Gives each frame a row of features, which is made of `streams`.

    An image backbone's graph takes frames, and a video backbone's takes whole clips.
    `precision` is the least that is allowed. Only a GPU uses half, and only where that is safe.
    """

    def __init__(
        self, graph: Path, *, device: Device = "auto", precision: Precision = "single"
    ) -> None:
        session = open_graph(graph, device=device)
        self.provider = provider_of(session)
        self._item: list[int] = session.get_inputs()[0].shape[1:]
        self.size = self._item[-2]
        self.width: int = session.get_outputs()[0].shape[-1]
        self.streams = Streams.from_metadata(session.get_modelmeta().custom_metadata_map)
        self.precision: Precision = "single"
        self.clips_at_once = core_count()

        run = runner(session)
        frames = math.prod(self._item[:-3])  # Of one item of a batch.
        self._run: Run = partial(in_batches, run, size=math.ceil(CPU_BATCH / frames))
        if self.provider == CUDA:
            if precision == "half" and (half := in_fp16(graph, run, self._item, device="cuda")):
                run, self.precision = half, "half"
            size, multiple = (math.ceil(count / frames) for count in (GPU_BATCH, GPU_MULTIPLE))
            self._run = SharedBatches(run, size=size, multiple=multiple)
            self.clips_at_once += CLIPS_ON_GPU

    def features(self, frames: Frames) -> NDArray[np.float16]:
        """Give [frames, width], rounded as it is stored so that scoring sees what training saw."""
        if len(self._item) > 3:
            return self._run(frames.images[frames.samples][None])[0].astype(np.float16)
        return self._run(frames.images)[frames.samples].astype(np.float16)


def runner(session: ort.InferenceSession) -> Run:
    return lambda images: session.run(None, {"images": images})[0]


def in_fp16(graph: Path, single: Run, item: list[int], *, device: Device) -> Run | None:
    """Give a faster stand-in for `single`, or None if this graph needs single precision."""
    half, probes = runner(open_graph(_as_fp16(graph), device=device)), _probes(item[-2])
    probes = np.resize(probes, (math.ceil(PROBES / math.prod(item[:-3])), *item))
    expected = single(probes)
    errors = np.linalg.norm(half(probes) - expected, axis=-1)
    if not (errors <= MAX_ERROR * np.linalg.norm(expected, axis=-1)).all():  # NaN fails too.
        return None

    def run(images: Images) -> Rows:
        rows = half(images)
        if (overflowed := ~np.isfinite(rows).reshape(len(rows), -1).all(axis=1)).any():
            rows[overflowed] = single(images[overflowed])
        return rows

    return run


def _as_fp16(graph: Path) -> bytes:
    import onnx
    from onnxruntime.transformers.float16 import DEFAULT_OP_BLOCK_LIST
    from onnxruntime.transformers.onnx_model import OnnxModel

    model = OnnxModel(onnx.load(graph))
    with warnings.catch_warnings(action="ignore"):  # Of each weight that is too small to hold.
        model.convert_float_to_float16(
            use_symbolic_shape_infer=False,
            keep_io_types=True,
            op_block_list=[*DEFAULT_OP_BLOCK_LIST, *KEPT_SINGLE],
            # All but the pretrained models. Flow divides by products of small gradients.
            node_block_list=[node.name for node in model.nodes() if "/model" not in node.name],
        )
    return model.model.SerializeToString()


def _probes(size: int) -> Images:
    """Draw pictures with detail at every scale, as real frames have."""
    rng, pictures = np.random.default_rng(0), np.full((PROBES, size, size, 3), 128.0)
    for cells in (2, 5, 13, 37, size):
        near = np.arange(size) * cells // size
        pictures += rng.normal(0, 60 / cells**0.4, (PROBES, cells, cells, 3))[:, near][:, :, near]
    return pictures.clip(0, 255).astype(np.uint8)

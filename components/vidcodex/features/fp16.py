"""Run a backbone in half precision (fp16), if that gives nearly the same features."""

import warnings
from pathlib import Path

import numpy as np
import onnxruntime as ort

from vidcodex.features.batching import Images, Rows, Run
from vidcodex.utils.onnx_runtime import Device, open_graph

# Of a frame's features' length. The next frame of a video differs by 5 to 25%.
MAX_ERROR = 0.02
PROBES = 16
# Sums over a whole frame lose digits or overflow.
KEPT_SINGLE = ["BatchNormalization", "LayerNormalization", "Softmax", "Pow"]


def runner(session: ort.InferenceSession) -> Run:
    return lambda images: session.run(None, {"images": images})[0]


def in_fp16(graph: Path, single: Run, *, size: int, device: Device) -> Run | None:
    """Give a faster stand-in for `single`, or None if this graph needs single precision."""
    half, probes = runner(open_graph(_as_fp16(graph), device=device)), _probes(size)
    expected = single(probes)
    errors = np.linalg.norm(half(probes) - expected, axis=1)
    if not (errors <= MAX_ERROR * np.linalg.norm(expected, axis=1)).all():  # NaN fails too.
        return None

    def run(images: Images) -> Rows:
        rows = half(images)
        if (overflowed := ~np.isfinite(rows).all(axis=1)).any():
            rows[overflowed] = single(images[overflowed])
        return rows

    return run


def _as_fp16(graph: Path) -> bytes:
    import onnx
    from onnxruntime.transformers import float16

    with warnings.catch_warnings(action="ignore"):  # Of each weight that is too small to hold.
        model = float16.convert_float_to_float16(
            onnx.load(graph),
            keep_io_types=True,
            op_block_list=[*float16.DEFAULT_OP_BLOCK_LIST, *KEPT_SINGLE],
        )
    return model.SerializeToString()


def _probes(size: int) -> Images:
    """Draw pictures with detail at every scale, as real frames have."""
    rng, pictures = np.random.default_rng(0), np.full((PROBES, size, size, 3), 128.0)
    for cells in (2, 5, 13, 37, size):
        near = np.arange(size) * cells // size
        pictures += rng.normal(0, 60 / cells**0.4, (PROBES, cells, cells, 3))[:, near][:, :, near]
    return pictures.clip(0, 255).astype(np.uint8)

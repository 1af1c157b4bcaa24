"""Export a torch module to ONNX, and refuse the graph unless it gives the same numbers."""

import warnings
from pathlib import Path

import numpy as np
import torch
from onnxruntime import InferenceSession
from torch import Tensor, nn

from vidcodex.errors import VidcodexError
from vidcodex.utils.onnx_runtime import open_graph

TOLERANCE = 1e-3  # Of the largest output.


@torch.no_grad()
def export_graph(
    module: nn.Module,
    path: Path,
    *,
    examples: Tensor,
    takes: str,
    gives: list[str],
    free_axes: int = 1,
) -> InferenceSession:
    """Trace on one of `examples`, and check on all. The input's first `free_axes` take any size."""
    sizes = {name: {0: "batch"} for name in (takes, *gives)}
    sizes[takes] |= {axis: f"axis_{axis}" for axis in range(1, free_axes)}
    module.eval()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        warnings.simplefilter("ignore", torch.jit.TracerWarning)  # type: ignore[attr-defined]
        warnings.filterwarnings("ignore", "Constant folding|Exporting (aten::index|a model to)")
        warnings.filterwarnings("ignore", "To copy construct")
        # Tracing exports MobileNetV3 in 2 s, and torch.export takes 14 s.
        torch.onnx.export(
            module,
            (examples[:1],),
            path,
            input_names=[takes],
            output_names=gives,
            dynamic_axes=sizes,
            dynamo=False,
        )
    return check_graph(module, path, examples=examples)


@torch.no_grad()
def check_graph(module: nn.Module, path: Path, *, examples: Tensor) -> InferenceSession:
    session = open_graph(path)
    actual = session.run(None, {session.get_inputs()[0].name: examples.numpy()})
    outputs = module(examples)
    expected = [outputs] if isinstance(outputs, Tensor) else outputs
    for output, got, wanted in zip(session.get_outputs(), actual, expected, strict=True):
        gap = np.abs(got - wanted.numpy()).max()
        if not gap <= TOLERANCE * max(float(wanted.abs().max()), 1):  # NaN fails too.
            raise VidcodexError(f"In {path.name}, '{output.name}' differs from torch by {gap:.2g}.")
    return session

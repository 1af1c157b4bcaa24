"""Export a torch module to ONNX, and refuse the graph unless it gives the same numbers."""

import warnings
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from vidcodex.errors import VidcodexError
from vidcodex.video.runtime import open_graph

TOLERANCE = 1e-3  # Of the largest output.


@torch.no_grad()
def export_graph(
    module: nn.Module, path: Path, *, examples: Tensor, takes: str, gives: list[str]
) -> None:
    """Export with a free batch size. It is traced on one of `examples`, and checked on all."""
    module.eval()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        warnings.simplefilter("ignore", torch.jit.TracerWarning)  # type: ignore[attr-defined]
        warnings.filterwarnings("ignore", "Constant folding|Exporting a model to ONNX with a batch")
        # Tracing exports MobileNetV3 in 2 s, and torch.export takes 14 s.
        torch.onnx.export(
            module,
            (examples[:1],),
            path,
            input_names=[takes],
            output_names=gives,
            dynamic_axes={name: {0: "batch"} for name in (takes, *gives)},
            dynamo=False,
        )
    check_graph(module, path, examples=examples)


@torch.no_grad()
def check_graph(module: nn.Module, path: Path, *, examples: Tensor) -> None:
    session = open_graph(path)
    actual = session.run(None, {session.get_inputs()[0].name: examples.numpy()})
    outputs = module(examples)
    expected = [outputs] if isinstance(outputs, Tensor) else outputs
    for output, got, wanted in zip(session.get_outputs(), actual, expected, strict=True):
        gap = np.abs(got - wanted.numpy()).max()
        if not gap <= TOLERANCE * max(float(wanted.abs().max()), 1):  # NaN fails too.
            raise VidcodexError(f"In {path.name}, '{output.name}' differs from torch by {gap:.2g}.")

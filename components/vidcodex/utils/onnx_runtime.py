"""Open ONNX graphs, on the CPU or on a GPU."""

import io
from contextlib import redirect_stdout
from pathlib import Path
from typing import Literal, get_args

import onnxruntime as ort

from vidcodex.errors import InputError
from vidcodex.utils.cuda import cuda_obstacle, use_cuda, warn_of_cpu

Device = Literal["auto", "cpu", "cuda"]

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
CUDA_OPTIONS = {
    "use_tf32": 0,  # It would make features depend on the device by more than their precision.
    "cudnn_conv_algo_search": "HEURISTIC",  # A full search takes seconds for each batch size.
}


def open_graph(graph: Path | bytes, *, device: Device = "cpu") -> ort.InferenceSession:
    """Open a graph that runs on its caller's thread, since clips already fill the cores."""
    require_known(device)
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    if device == "cpu" or (device == "auto" and not has_cuda()):
        return ort.InferenceSession(graph, options, providers=[CPU])
    if obstacle := cuda_obstacle("onnxruntime"):
        raise _refusal(obstacle.cause)
    with redirect_stdout(io.StringIO()):  # It tells of libraries that the probe did without.
        ort.preload_dlls()
    # With its fallback, a failure would print on stdout, and move to the CPU for good.
    providers = [(CUDA, CUDA_OPTIONS), CPU]
    session = ort.InferenceSession(graph, options, providers=providers, enable_fallback=0)
    if provider_of(session) != CUDA:
        cause = "CUDA works in a new process, but ONNX Runtime cannot start it in this one"
        if device == "cuda":
            raise _refusal(cause)
        warn_of_cpu(cause)
    return session


def require_known(device: str) -> None:
    if device not in get_args(Device):
        raise InputError(f"There is no device '{device}'. Choose from: auto, cpu, cuda.")


def provider_of(session: ort.InferenceSession) -> str:
    """Name what really runs the graph, whatever was asked for."""
    return session.get_providers()[0]


def has_cuda() -> bool:
    return use_cuda("onnxruntime")


def _refusal(cause: str) -> InputError:
    return InputError(f"Cannot run on a GPU: {cause}. To do without, use --device cpu or auto.")

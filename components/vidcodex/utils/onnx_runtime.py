"""Open ONNX graphs, on the CPU or on a GPU."""

import ctypes
import logging
from pathlib import Path
from typing import Literal, get_args

import onnxruntime as ort

from vidcodex.errors import InputError

Device = Literal["auto", "cpu", "cuda"]

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
CUDA_OPTIONS = {
    "use_tf32": 0,  # It would make features depend on the device by more than their precision.
    "cudnn_conv_algo_search": "HEURISTIC",  # A full search takes seconds for each batch size.
}

log = logging.getLogger(__name__)


def open_graph(graph: Path | bytes, *, device: Device = "cpu") -> ort.InferenceSession:
    """Open a graph that runs on its caller's thread, since clips already fill the cores."""
    require_known(device)
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    if device == "cpu" or (device == "auto" and not has_cuda()):
        return ort.InferenceSession(graph, options, providers=[CPU])
    if obstacle := _obstacle_to_cuda():
        raise InputError(f"Cannot run on a GPU: {obstacle}. Use --device cpu or auto.")
    ort.preload_dlls()
    session = ort.InferenceSession(graph, options, providers=[(CUDA, CUDA_OPTIONS), CPU])
    session.disable_fallback()  # Or a failed run would move it to the CPU for good, unseen.
    if provider_of(session) != CUDA:
        cause = "ONNX Runtime could not start its CUDA provider, which needs CUDA 13 and cuDNN 9"
        if device == "cuda":
            raise InputError(f"Cannot run on the GPU: {cause}.")
        log.warning("Running on the CPU: %s.", cause)
    return session


def require_known(device: str) -> None:
    if device not in get_args(Device):
        raise InputError(f"There is no device '{device}'. Choose from: auto, cpu, cuda.")


def provider_of(session: ort.InferenceSession) -> str:
    """Name what really runs the graph, whatever was asked for."""
    return session.get_providers()[0]


def has_cuda() -> bool:
    return not _obstacle_to_cuda()


def _obstacle_to_cuda() -> str | None:
    """Ask the driver, since onnxruntime-gpu lists its CUDA provider on any machine."""
    if CUDA not in ort.get_available_providers():
        return "onnxruntime is installed, and not onnxruntime-gpu"
    try:
        status = ctypes.CDLL("libcuda.so.1").cuInit(0)
    except OSError:
        return "this machine has no NVIDIA driver"
    return f"the NVIDIA driver offers no GPU (CUDA error {status})" if status else None

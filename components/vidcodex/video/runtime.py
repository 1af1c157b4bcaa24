"""Open ONNX graphs, on the GPU where there is one."""

import ctypes
from pathlib import Path

import onnxruntime as ort


def open_graph(path: Path, *, gpu: bool = False) -> ort.InferenceSession:
    """Open a graph that runs on its caller's thread, since clips already fill the cores."""
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    providers: list[object] = ["CPUExecutionProvider"]
    if gpu and has_cuda():
        ort.preload_dlls()
        # TF32 would make features depend on the device by more than their stored precision.
        providers.insert(0, ("CUDAExecutionProvider", {"use_tf32": 0}))
    return ort.InferenceSession(path, options, providers=providers)


def has_cuda() -> bool:
    """Ask the driver, since onnxruntime-gpu lists its CUDA provider on any machine."""
    if "CUDAExecutionProvider" not in ort.get_available_providers():
        return False
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False

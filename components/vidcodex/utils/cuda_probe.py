"""Try CUDA in one library, and print what stands in its way: `python cuda_probe.py LIBRARY`.

This is a program of its own, so that a driver that crashes costs the caller nothing, and the caller
can still fork. It imports nothing of vidcodex, which a registered model does not install.
"""

import ctypes
import sys

DRIVER_LIBRARY = "libcuda.so.1"
NO_DEVICE, COMPUTE_CAPABILITY = 100, (75, 76)  # Constants of cuda.h.
MIN_DRIVER, MIN_CAPABILITY = 580, (7, 5)  # Of CUDA 13, which both libraries are built for.
NO_GPU = "the NVIDIA driver offers no GPU"
# It takes cuDNN, cuBLAS and the library's own kernels, each of which loads only when it is used.
GRAPH = """
<ir_version: 8, opset_import: ["" : 17]>
probe (float[1, 1, 4, 4] x) => (float[1, 1, 1, 1] y) {
    product = MatMul(x, x)
    convolved = Conv(product, x)
    y = Sqrt(convolved)
}
"""
EXPECTED = 8  # With ones for x.


def obstacle(library: str) -> str:
    """Give the cause, or "" if `library` computes on the first GPU."""
    driver = ctypes.CDLL(DRIVER_LIBRARY)
    if (status := driver.cuInit(0)) == NO_DEVICE:
        return NO_GPU
    if status:
        driver.cuGetErrorString(status, ctypes.byref(text := ctypes.c_char_p()))
        return f"the NVIDIA driver does not start: {(text.value or b'').decode()} (error {status})"
    built_for, run = BUILDS[library]
    if not (version := built_for()):
        return f"the {library} that is installed was built without CUDA"
    try:
        result = run("cuda")
    except Exception as error:  # Each library has its own errors, none of which names the cause.
        said = str(error).strip().partition("\n")[0]
        too_old = _too_old(driver, library, int(version.partition(".")[0]))
        return too_old or f"{library} fails on the GPU: {said}"
    return "" if abs(result - EXPECTED) < 0.01 else f"{library} computes wrongly on the GPU"


def _too_old(driver: ctypes.CDLL, library: str, needed: int) -> str:
    supported, major, minor = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    driver.cuDriverGetVersion(ctypes.byref(supported))
    if supported.value < 1000 * needed:
        return (
            f"the NVIDIA driver is for CUDA {supported.value // 1000}, and {library} needs CUDA "
            f"{needed}. Install driver {MIN_DRIVER} or newer"
        )
    for part, attribute in zip((major, minor), COMPUTE_CAPABILITY, strict=True):
        driver.cuDeviceGetAttribute(ctypes.byref(part), attribute, 0)
    if (major.value, minor.value) < MIN_CAPABILITY:
        least = ".".join(map(str, MIN_CAPABILITY))
        has = f"{major.value}.{minor.value}"
        return f"the GPU has compute capability {has}, and {library} needs {least} or more"
    return ""


def torch_cuda_version() -> str | None:
    import torch

    return torch.version.cuda


def run_torch(device: str) -> float:
    import torch

    x = torch.ones(1, 1, 4, 4, device=device)
    return float(torch.nn.functional.conv2d(x @ x, x).sqrt())


def onnxruntime_cuda_version() -> str | None:
    import onnxruntime

    return onnxruntime.cuda_version or None


def run_onnxruntime(device: str) -> float:
    import numpy as np
    import onnx.parser
    import onnxruntime

    provider = f"{device.upper()}ExecutionProvider"
    onnxruntime.preload_dlls()
    graph = onnx.parser.parse_model(GRAPH).SerializeToString()
    session = onnxruntime.InferenceSession(graph, providers=[provider], enable_fallback=0)
    if session.get_providers()[0] != provider:
        raise RuntimeError("it cannot load CUDA's libraries. Install onnxruntime-gpu[cuda,cudnn]")
    return session.run(None, {"x": np.ones((1, 1, 4, 4), np.float32)})[0].item()


BUILDS = {
    "torch": (torch_cuda_version, run_torch),
    "onnxruntime": (onnxruntime_cuda_version, run_onnxruntime),
}

if __name__ == "__main__":
    cause = obstacle(sys.argv[1])
    sys.stdout.write(f"\n{cause}\n")  # The libraries print too, so the last line counts.

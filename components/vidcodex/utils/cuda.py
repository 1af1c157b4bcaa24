"""Decide whether CUDA is usable, for torch, ONNX Runtime and Ray alike.

What the libraries say of themselves proves nothing: each reports a GPU that it cannot run on.
"""

import ctypes
import logging
import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from vidcodex.utils import cuda_probe

Library = Literal["torch", "onnxruntime"]

MAX_PROBE_S = 120
PCI_DEVICES = Path("/sys/bus/pci/devices")
NVIDIA, DISPLAY = "0x10de", "0x03"  # A PCI vendor, and a class.

log = logging.getLogger(__name__)


class Obstacle(NamedTuple):
    cause: str
    has_gpu: bool = True  # Without one, using the CPU is no news.


@cache
def cuda_obstacle(library: Library) -> Obstacle | None:
    """Give what keeps `library` from this machine's GPU, or None if it has just computed there.

    The probe runs in a subprocess, and only where there is a driver. This process never starts
    CUDA, and never imports `library`.
    """
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return Obstacle("CUDA_VISIBLE_DEVICES hides every GPU", has_gpu=False)
    try:
        ctypes.CDLL(cuda_probe.DRIVER_LIBRARY)
    except OSError:
        if not _has_nvidia_gpu():
            return Obstacle("this machine has no NVIDIA GPU", has_gpu=False)
        return Obstacle(
            f"the NVIDIA driver's {cuda_probe.DRIVER_LIBRARY} cannot be loaded. Install the "
            "driver, give the container the GPU, or put that file's folder on LD_LIBRARY_PATH"
        )
    cause = _probe(library)
    return Obstacle(cause, cause != cuda_probe.NO_GPU or _has_nvidia_gpu()) if cause else None


def use_cuda(library: Library) -> bool:
    """Choose the device for `auto`. If a GPU is left idle, say why."""
    if (obstacle := cuda_obstacle(library)) and obstacle.has_gpu:
        warn_of_cpu(obstacle.cause)
    return not obstacle


@cache  # Once for each cause.
def warn_of_cpu(cause: str) -> None:
    log.warning("Running on the CPU, since %s.", cause.rstrip("."))


def _probe(library: Library) -> str:
    try:
        done = subprocess.run(
            [sys.executable, "-P", cuda_probe.__file__, library],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=MAX_PROBE_S,
        )
    except subprocess.TimeoutExpired:
        return f"the GPU did not answer {library} in {MAX_PROBE_S} s"
    if done.returncode:
        said = "".join(f": {line}" for line in done.stderr.strip().splitlines()[-1:])
        return f"trying {library} on the GPU ended with status {done.returncode}{said}"
    return done.stdout.splitlines()[-1]


def _has_nvidia_gpu() -> bool:
    """Ask the kernel, which knows even with no driver."""
    return any(Path("/dev").glob("nvidia[0-9]*")) or any(
        vendor.read_text().startswith(NVIDIA)
        and vendor.with_name("class").read_text().startswith(DISPLAY)
        for vendor in PCI_DEVICES.glob("*/vendor")
    )

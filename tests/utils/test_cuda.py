"""The real libraries over a stand-in for NVIDIA's driver, which starts but can compute nothing."""

import ctypes
import re
import shutil
import subprocess
import sys

import pytest

from helpers import command
from vidcodex.utils import cuda, cuda_probe

DRIVER = """
#include <stdlib.h>
int cuInit(int flags) { return %(start)s; }
int cuGetErrorString(int error, const char **text) { *text = "wrong kernel module"; return 0; }
int cuDriverGetVersion(int *version) { *version = %(cuda)d; return 0; }
int cuDeviceGetAttribute(int *value, int which, int gpu) { *value = which == 75 ? 7 : 0; return 0; }
"""
OPEN_GRAPH = """
import sys, onnx.parser, vidcodex
from vidcodex.utils.onnx_runtime import open_graph
text = '<ir_version: 8, opset_import: ["" : 17]> g (float[1] x) => (float[1] y) { y = Neg(x) }'
graph = onnx.parser.parse_model(text).SerializeToString()
for _ in range(2):
    print(*open_graph(graph, device="auto").get_providers(), "torch" in sys.modules)
try:
    open_graph(graph, device="cuda")
except vidcodex.InputError as error:
    print(error)
"""
needs_no_gpu = pytest.mark.skipif(cuda._has_nvidia_gpu(), reason="needs a machine with no GPU")


def build_driver(path, *, start="0", cuda=13000):
    if sys.platform != "linux" or not shutil.which("cc"):
        pytest.skip("needs Linux and a C compiler")
    build = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", path]
    subprocess.run(build, input=DRIVER % {"start": start, "cuda": cuda}, text=True, check=True)
    return path


def over_driver(folder, program, **driver):
    build_driver(folder / "libcuda.so.1", **driver)
    env = {"LD_LIBRARY_PATH": str(folder), "CUDA_VISIBLE_DEVICES": "0"}
    return command(sys.executable, "-c", program, env=env)


@pytest.mark.slow
def test_with_an_old_driver_auto_uses_the_cpu_and_says_why_once_and_cuda_fails(tmp_path):
    done = over_driver(tmp_path, OPEN_GRAPH, cuda=12040)
    *opened, refusal = done.stdout.splitlines()
    (warning,) = done.stderr.splitlines()
    cause = "is for CUDA 12, and onnxruntime needs CUDA 13. Install driver 580"
    assert opened == ["CPUExecutionProvider False"] * 2
    assert cause in warning
    assert cause in refusal


@pytest.mark.parametrize(
    ("start", "said"),
    [
        ("803", ".*does not start: wrong kernel module.*\n"),
        ("abort(), 0", ".*ended with status -6.*\n"),
        pytest.param("100", "", marks=needs_no_gpu, id="no GPU"),
    ],
)
def test_a_driver_that_does_not_start_is_named_unless_it_has_no_gpu(tmp_path, start, said):
    program = "from vidcodex.utils.cuda import use_cuda; print(use_cuda('torch'))"
    done = over_driver(tmp_path, program, start=start)
    assert done.stdout == "False\n"
    assert re.fullmatch(said, done.stderr)


def test_an_old_gpu_is_told_from_an_old_driver(tmp_path):
    driver = ctypes.CDLL(build_driver(tmp_path / "driver.so"))
    assert "capability 7.0, and torch needs 7.5" in cuda_probe._too_old(driver, "torch", 13)


@pytest.mark.slow
def test_torch_is_judged_by_the_same_probe_outside_the_callers_process(tmp_path):
    program = (
        "import sys; from vidcodex.utils.cuda import *; print(use_cuda('torch'), *sys.modules)"
    )
    done = over_driver(tmp_path, program, cuda=12040)
    usable, *modules = done.stdout.split()
    assert (usable, "torch" in modules) == ("False", False)
    assert "torch needs CUDA 13" in done.stderr or "built without CUDA" in done.stderr


@needs_no_gpu
def test_a_missing_driver_is_named_only_if_there_is_a_gpu(tmp_path, monkeypatch):
    monkeypatch.setattr(cuda, "PCI_DEVICES", tmp_path)
    monkeypatch.setattr(cuda_probe, "DRIVER_LIBRARY", "libabsent.so")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    decide = cuda.cuda_obstacle.__wrapped__
    assert not decide("torch").has_gpu
    (card := tmp_path / "0000:01:00.0").mkdir()
    (card / "vendor").write_text("0x10de\n")
    (card / "class").write_text("0x030200\n")
    assert decide("torch").has_gpu
    assert "LD_LIBRARY_PATH" in decide("torch").cause


@pytest.mark.slow
def test_the_probes_sums_come_out_right_on_a_device_that_works():
    assert cuda_probe.run_torch("cpu") == cuda_probe.run_onnxruntime("cpu") == cuda_probe.EXPECTED

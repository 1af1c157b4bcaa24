"""The real libraries over a stand-in for NVIDIA's driver, which starts but can compute nothing."""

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


def over_driver(folder, program, *, start="0", cuda=13000):
    if sys.platform != "linux" or not shutil.which("cc"):
        pytest.skip("needs Linux and a C compiler")
    build = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", folder / "libcuda.so.1"]
    subprocess.run(build, input=DRIVER % {"start": start, "cuda": cuda}, text=True, check=True)
    env = {"LD_LIBRARY_PATH": str(folder), "CUDA_VISIBLE_DEVICES": "0"}
    return command(sys.executable, "-c", program, env=env)


@pytest.mark.parametrize(
    ("driver", "cause"),
    [
        ({"cuda": 12040}, "is for CUDA 12, and onnxruntime needs CUDA 13. Install driver 580"),
        ({"cuda": 13000}, "has compute capability 7.0, and onnxruntime needs 7.5"),
        ({"start": "803"}, "does not start: wrong kernel module"),
        ({"start": "abort(), 0"}, "ended with status -6"),
    ],
)
def test_an_unusable_gpu_is_passed_over_and_its_cause_is_told_once(tmp_path, driver, cause):
    done = over_driver(tmp_path, OPEN_GRAPH, **driver)
    *opened, refusal = done.stdout.splitlines()
    (warning,) = done.stderr.splitlines()
    assert opened == ["CPUExecutionProvider False"] * 2
    assert cause in warning
    assert cause in refusal


@needs_no_gpu
def test_a_driver_with_no_gpu_is_no_news(tmp_path):
    done = over_driver(tmp_path, OPEN_GRAPH, start="100")
    assert (done.stdout.split()[0], done.stderr) == ("CPUExecutionProvider", "")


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

"""Wrap a bundle as an MLflow model that carries its own code, and needs no torch."""

from pathlib import Path

import mlflow.pyfunc
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema

from vidcodex.utils.cache import installed_versions

PACKAGE = Path(__file__).parents[2]
REQUIREMENTS = "mlflow av numpy onnx platformdirs psutil pydantic ruamel.yaml"
RUNTIMES = "onnxruntime onnxruntime-gpu"  # One of them is installed.


def save_pyfunc(bundle: Path, folder: Path) -> None:
    pins = installed_versions(f"{REQUIREMENTS} {RUNTIMES}")
    mlflow.pyfunc.save_model(
        str(folder),
        python_model=str(Path(__file__).with_name("pyfunc_entry.py")),
        code_paths=[str(PACKAGE)],
        artifacts={"bundle": str(bundle)},
        signature=ModelSignature(inputs=Schema([ColSpec("binary", "video")])),
        pip_requirements=[f"{name}=={version}" for name, version in pins.items()],
    )

"""Wrap a bundle as an MLflow model that carries its own code, and needs no torch."""

from importlib import metadata
from pathlib import Path

import mlflow.pyfunc
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema

PACKAGE = Path(__file__).parents[2]
REQUIREMENTS = "mlflow av numpy onnx platformdirs psutil pydantic ruamel.yaml".split()


def save_pyfunc(bundle: Path, folder: Path) -> None:
    pins = [f"{name}=={metadata.version(name)}" for name in REQUIREMENTS]
    runtime = metadata.packages_distributions()["onnxruntime"][0]  # With or without "-gpu".
    mlflow.pyfunc.save_model(
        str(folder),
        python_model=str(Path(__file__).with_name("pyfunc_entry.py")),
        code_paths=[str(PACKAGE)],
        artifacts={"bundle": str(bundle)},
        signature=ModelSignature(inputs=Schema([ColSpec("binary", "video")])),
        pip_requirements=[*pins, f"{runtime}=={metadata.version(runtime)}"],
    )

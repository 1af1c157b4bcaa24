"""The JSON file that describes a bundle, and vouches for its graphs."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from vidcodex.errors import InputError
from vidcodex.files import file_hash, read_json
from vidcodex.params import Sampling

FORMAT = 1
MANIFEST = "manifest.json"
BACKBONE, CONCEPTS, CLASSIFIER = GRAPHS = ("backbone.onnx", "concepts.onnx", "classifier.onnx")


class ConceptEntry(BaseModel):
    id: str
    name: str
    rate: float  # The share of explained training clips that hold it.


class Manifest(BaseModel):
    format: int = FORMAT
    labels: list[str]
    concepts: list[ConceptEntry]
    sampling: Sampling
    weights: list[list[float]]  # [labels, concepts]
    bases: list[float]  # [labels]
    graphs: dict[str, str]  # File names and their SHA-256.
    provenance: dict[str, Any]


def bundle_hash(folder: Path) -> str:
    """Hash a bundle's content. The manifest stands for it all, since it hashes the graphs."""
    return file_hash(folder / MANIFEST)


def read_manifest(folder: Path) -> Manifest:
    """Read the manifest, and check the graphs against it."""
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} is not a bundle: it has no {MANIFEST}.")
    try:
        content = read_json(folder / MANIFEST)
        if content["format"] > FORMAT:
            raise InputError(
                f"The bundle {folder} has format {content['format']}, and this vidcodex reads up "
                f"to {FORMAT}. Upgrade vidcodex."
            )
        manifest = Manifest.model_validate(content)
        for graph in GRAPHS:
            if file_hash(folder / graph) != manifest.graphs[graph]:
                raise ValueError(f"{graph} does not match its hash")
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"The bundle {folder} is damaged: {error}") from error
    return manifest

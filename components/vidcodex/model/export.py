"""Write a trained network as a bundle."""

import shutil
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from vidcodex.concepts.vocabulary import Concept
from vidcodex.files import file_hash, write_json
from vidcodex.model.network import Bottleneck
from vidcodex.model.onnx_graph import export_graph
from vidcodex.model.reduction import Reduction
from vidcodex.params import Sampling
from vidcodex.scoring.decision import Floats
from vidcodex.scoring.manifest import (
    BACKBONE,
    CLASSIFIER,
    CONCEPTS,
    GRAPHS,
    MANIFEST,
    ConceptEntry,
    Manifest,
)


class ConceptDetector(nn.Module):
    """From backbone features to concept probabilities, and each frame's logits."""

    def __init__(self, reduction: Reduction, network: Bottleneck) -> None:
        super().__init__()
        self.reduction, self.network = reduction, network

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        logits, frame_logits = self.network.detect(*self.reduction(features))
        return logits.sigmoid(), frame_logits


@torch.no_grad()
def export_bundle(
    detector: ConceptDetector,
    folder: Path,
    *,
    backbone: Path,
    examples: Floats,
    labels: list[str],
    concepts: list[Concept],
    sampling: Sampling,
    provenance: dict[str, Any],
) -> None:
    """Write the graphs and the manifest. Each graph must match torch on the `examples` features."""
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(backbone, folder / BACKBONE)
    features, classifier = torch.from_numpy(examples), detector.network.classifier
    gives = ["concepts", "frame_logits"]
    export_graph(detector, folder / CONCEPTS, examples=features, takes="features", gives=gives)
    detected, gives = detector(features)[0], ["logits", "attention"]
    export_graph(classifier, folder / CLASSIFIER, examples=detected, takes="concepts", gives=gives)

    rates = zip(concepts, detector.network.rates.tolist(), strict=True)
    manifest = Manifest(
        labels=labels,
        concepts=[ConceptEntry(id=c.id, name=c.name, rate=rate) for c, rate in rates],
        sampling=sampling,
        weights=classifier.weights().tolist(),
        bases=classifier.base.tolist(),
        graphs={graph: file_hash(folder / graph) for graph in GRAPHS},
        provenance=provenance,
    )
    write_json(folder / MANIFEST, manifest.model_dump(mode="json"))

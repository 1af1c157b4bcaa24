"""Write a trained network as a bundle."""

import shutil
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from vidcodex.concepts.vocabulary import Concept
from vidcodex.model.localizer import ConceptLocalizer
from vidcodex.model.network import Network
from vidcodex.model.novelty import Novelty
from vidcodex.model.pca import FeaturePCA
from vidcodex.scoring.decision import Classifier, Floats
from vidcodex.scoring.manifest import GRAPHS, MANIFEST, ConceptEntry, Manifest
from vidcodex.utils.files import file_hash, write_json
from vidcodex.utils.onnx_export import export_graph


class ConceptDetector(nn.Module):
    """From backbone features to concept probabilities, beliefs after each frame, and novelty."""

    def __init__(
        self, pca: FeaturePCA, network: Network, localizer: ConceptLocalizer, novelty: Novelty
    ) -> None:
        super().__init__()
        self.pca, self.network, self.localizer, self.novelty = pca, network, localizer, novelty

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        pooled, change, embedding = self.pca(features)
        beliefs = self.localizer.logits(change).sigmoid()
        if self.pca.streams.flow:  # A sample's flow already shows what happens at the next.
            beliefs = torch.cat([beliefs[:, :1], beliefs[:, :-1]], dim=1)
        return self.network.encode(pooled, change, embedding), beliefs, self.novelty(features)


@torch.no_grad()
def export_bundle(
    detector: ConceptDetector, folder: Path, *, backbone: Path, examples: Floats, **facts: Any
) -> None:
    """Write the graphs, which must match torch on `examples`, and a manifest of the `facts`."""
    folder.mkdir(parents=True, exist_ok=True)
    backbone_file, detector_file, classifier_file = (folder / name for name in GRAPHS)
    shutil.copyfile(backbone, backbone_file)
    features, classifier = torch.from_numpy(examples), detector.network.classifier
    gives = ["concepts", "beliefs", "novelty"]
    export_graph(detector, detector_file, examples=features, takes="features", gives=gives)
    detected, gives = detector(features)[0], ["logits", "attention", "weights"]
    export_graph(classifier, classifier_file, examples=detected, takes="concepts", gives=gives)
    manifest = Manifest(**facts, graphs={graph: file_hash(folder / graph) for graph in GRAPHS})
    write_json(folder / MANIFEST, manifest.model_dump(mode="json"))


def concept_entries(concepts: list[Concept], classifier: Classifier) -> list[ConceptEntry]:
    """Describe the concepts that the classifier reads: all, or with no bottleneck, none."""
    details = zip(concepts, classifier.prior.tolist(), classifier.rates.T.tolist(), strict=False)
    return [
        ConceptEntry(id=concept.id, name=concept.name, prior=prior, rates=rates)
        for concept, prior, rates in details
    ]

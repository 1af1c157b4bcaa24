"""Write a trained network as a bundle."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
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

# One concept leads to another if this share of the other's clips hold it, and it is told earlier.
MIN_SHARE_TOGETHER, MIN_LATER = 0.5, 0.15


class ConceptDetector(nn.Module):
    """From backbone features to concept probabilities, curves over the frames, and novelty."""

    def __init__(
        self,
        pca: FeaturePCA,
        network: Network,
        localizer: ConceptLocalizer | None,
        novelty: Novelty,
    ) -> None:
        super().__init__()
        self.pca, self.network, self.localizer, self.novelty = pca, network, localizer, novelty

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        concepts = self.network.encode(*self.pca(features))
        # A black box has nothing to time, but a graph's output cannot be empty.
        curves = self.localizer(features) if self.localizer else 0 * features[:, :, None, :2]
        return concepts, curves, self.novelty(features)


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


def concept_entries(
    concepts: list[Concept], classifier: Classifier, mentions: Floats
) -> list[ConceptEntry]:
    """Describe the concepts that the classifier reads: all, or with no bottleneck, none.

    `mentions` is [training clips, concepts].
    """
    held, positions = (mentions > 0).astype(np.float32), np.array([c.position for c in concepts])
    comes_with = held.T @ held >= MIN_SHARE_TOGETHER * held.sum(axis=0)
    leads = comes_with & (positions >= positions[:, None] + MIN_LATER)
    details = zip(concepts, classifier.prior, classifier.rates.T.tolist(), leads, strict=False)
    return [
        ConceptEntry(
            id=concept.id,
            name=concept.name,
            prior=float(prior),
            rates=rates,
            leads_to=np.flatnonzero(later).tolist(),
        )
        for concept, prior, rates, later in details
    ]

"""Check training and export on a GPU against the CPU: python benchmarks/gpu.py

It makes its own features, so it needs no project and downloads nothing. It exits with 1 if a check
fails or there is no GPU. `--device cpu` tries the checks themselves on any machine.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from vidcodex.features.shards import FeatureShards, write_shards
from vidcodex.features.streams import Streams
from vidcodex.model.corpus import Examples
from vidcodex.model.network import Network, label_logits, new_network
from vidcodex.model.pca import FeaturePCA
from vidcodex.model.training import fit
from vidcodex.ops.ray.train import fit_distributed
from vidcodex.params import Recipe
from vidcodex.utils.onnx_export import export_graph
from vidcodex.utils.onnx_runtime import open_graph

CLIPS, FRAMES, WIDTH, CONCEPTS, LABELS = 3000, 8, 64, 12, 4
TRAINING, HELD_OUT = np.arange(1000), np.arange(1000, CLIPS)
MAX_ACCURACY_GAP, MAX_LOSS_GAP, MAX_LOGIT_GAP = 0.03, 0.1, 0.01


class EndToEnd(nn.Module):
    def __init__(self, pca: FeaturePCA, network: Network) -> None:
        super().__init__()
        self.pca, self.network = pca, network

    def forward(self, features: Tensor) -> Tensor:
        return self.network.classifier.logits(self.network.encode(*self.pca(features)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    device = parser.parse_args().device
    if device == "cuda" and not torch.cuda.is_available():
        sys.exit("Torch finds no GPU.")
    with tempfile.TemporaryDirectory() as scratch:
        gaps = measure_gaps(Path(scratch), device)
    for name, (gap, limit) in gaps.items():
        sys.stdout.write(f"{'ok' if gap <= limit else 'FAILED':7}{name} {gap:.2g}, of {limit}\n")
    sys.exit(not all(gap <= limit for gap, limit in gaps.values()))


def measure_gaps(scratch: Path, device: str) -> dict[str, tuple[float, float]]:
    """Give each difference from the CPU, and the most that is allowed."""
    rng = np.random.default_rng(0)
    shown = rng.integers(CONCEPTS, size=CLIPS)
    noise = rng.normal(size=(CLIPS, FRAMES, WIDTH))
    features = (0.2 * rng.normal(size=(CONCEPTS, WIDTH))[shown, None] + noise).astype(np.float16)
    write_shards(scratch, features, shape=(FRAMES, WIDTH), streams=Streams(WIDTH))
    pca = FeaturePCA.fit(shards := FeatureShards(scratch), TRAINING)
    inputs, labels, recipe = pca.transform(shards), shown % LABELS, Recipe()
    mentions = np.eye(CONCEPTS, dtype=np.float32)[shown[TRAINING]]
    examples = Examples(inputs[TRAINING], labels[TRAINING], mentions, mentions.sum(1) > 0, LABELS)

    def train(place: str) -> tuple[Network, list[float]]:
        network, started = new_network(examples, recipe), time.monotonic()
        losses = fit(network, examples, recipe, device=torch.device(place))
        sys.stdout.write(f"Training on {place} took {time.monotonic() - started:.1f} s\n")
        return network, losses

    def accuracy(network: Network) -> float:
        return (label_logits(network, inputs[HELD_OUT]).argmax(1) == labels[HELD_OUT]).mean()

    (reference, its_losses), gaps = train("cpu"), {}
    sys.stdout.write(f"The CPU's model gets {accuracy(reference):.1%} right\n")
    workers = torch.cuda.device_count() or 2
    trained = {
        f"{device}": train(device),
        f"DDP on {workers}": fit_distributed(examples, recipe.updated({"train.workers": workers})),
    }
    for name, (network, losses) in trained.items():
        gaps[f"{name}: accuracy"] = abs(accuracy(network) - accuracy(reference)), MAX_ACCURACY_GAP
        gaps[f"{name}: loss"] = abs(np.log(losses[-1] / its_losses[-1])), MAX_LOSS_GAP

    model, graph = EndToEnd(pca, trained[device][0]), scratch / "model.onnx"
    clips = torch.tensor(features[HELD_OUT], dtype=torch.float32)
    export_graph(model, graph, examples=clips, takes="features", gives=["logits"])
    session = open_graph(graph, device="cuda" if device == "cuda" else "cpu")
    difference = session.run(None, {"features": clips.numpy()})[0] - model(clips).detach().numpy()
    return gaps | {f"ONNX on {device}: logits": (np.abs(difference).max(), MAX_LOGIT_GAP)}


if __name__ == "__main__":
    main()

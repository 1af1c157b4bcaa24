"""Check training and export on a GPU against the CPU: python benchmarks/gpu.py

It makes its own features, so it needs no project and downloads nothing. It skips, and names, the
checks that need Ray or ONNX Runtime's CUDA build where those are missing. It exits with 1 if a
check fails or there is no GPU. `--device cpu` tries the checks themselves on any machine.
"""

import argparse
import importlib.util
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, distributed, nn

from vidcodex.features.shards import FeatureShards, write_shards
from vidcodex.features.streams import Streams
from vidcodex.model.corpus import Examples
from vidcodex.model.network import Network, label_logits, new_network
from vidcodex.model.pca import FeaturePCA
from vidcodex.model.training import fit
from vidcodex.params import Recipe
from vidcodex.utils.cuda import cuda_obstacle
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
    if device == "cuda" and (obstacle := cuda_obstacle("torch")):
        sys.exit(f"Torch cannot use a GPU: {obstacle.cause}.")
    with tempfile.TemporaryDirectory() as scratch:
        gaps = measure_gaps(Path(scratch), device)
    for name, (gap, limit) in gaps.items():
        say(f"{'ok' if gap <= limit else 'FAILED':8}{name} {gap:.2g}, of {limit}")
    sys.exit(not all(gap <= limit for gap, limit in gaps.values()))


def say(line: str) -> None:
    sys.stdout.write(line + "\n")


def measure_gaps(scratch: Path, device: str) -> dict[str, tuple[float, float]]:
    """Give each difference from the CPU, and the most that is allowed."""
    rng = np.random.default_rng(0)
    shown, looks = rng.integers(CONCEPTS, size=CLIPS), rng.normal(size=(CONCEPTS, 2 * WIDTH))
    noise = rng.normal(size=(CLIPS, FRAMES, 2 * WIDTH))
    features = (0.12 * looks[shown, None] + noise).astype(np.float16)
    write_shards(scratch, features, shape=features.shape[1:], streams=Streams(WIDTH, WIDTH))
    pca = FeaturePCA.fit(shards := FeatureShards(scratch), TRAINING)
    inputs, labels, recipe = pca.transform(shards), shown % LABELS, Recipe()
    mentions = np.eye(CONCEPTS, dtype=np.float32)[shown[TRAINING]]
    examples = Examples(inputs[TRAINING], labels[TRAINING], mentions, mentions.sum(1) > 0, LABELS)
    examples = replace(examples, texts=looks[:, WIDTH:].astype(np.float32))

    def train(place: str) -> tuple[Network, list[float]]:
        network, started = new_network(examples, recipe), time.monotonic()
        losses = fit(network, examples, recipe, device=torch.device(place))
        say(f"Training on {place} took {time.monotonic() - started:.1f} s")
        return network, losses

    def held_out(network: Network) -> np.ndarray:
        return label_logits(network, inputs[HELD_OUT])

    def accuracy(network: Network) -> float:
        return (held_out(network).argmax(1) == labels[HELD_OUT]).mean()

    (reference, its_losses), trained = train("cpu"), {device: train(device)}
    say(f"The CPU's model gets {accuracy(reference):.1%} right")
    rerun = np.abs(held_out(train(device)[0]) - held_out(trained[device][0])).max()
    gaps = {f"{device}, trained twice: logits": (rerun, 0.0)}

    backend = "nccl" if device == "cuda" else "gloo"
    distributed.init_process_group(backend, f"file://{scratch}/meeting", rank=0, world_size=1)
    trained[f"DDP over {backend}"] = train(device)
    distributed.destroy_process_group()
    if importlib.util.find_spec("ray"):
        from vidcodex.ops.ray.train import fit_distributed

        workers = torch.cuda.device_count() or 2
        shared = recipe.updated({"train.workers": workers})
        trained[f"Ray Train on {workers}"] = fit_distributed(examples, shared)
    else:
        say("skipped Ray Train: Ray is not installed")
    for name, (network, losses) in trained.items():
        gaps[f"{name}: accuracy"] = abs(accuracy(network) - accuracy(reference)), MAX_ACCURACY_GAP
        gaps[f"{name}: loss"] = abs(np.log(losses[-1] / its_losses[-1])), MAX_LOSS_GAP

    model, graph = EndToEnd(pca, trained[device][0]), scratch / "model.onnx"
    clips = torch.tensor(features[HELD_OUT], dtype=torch.float32)
    export_graph(model, graph, examples=clips, takes="features", gives=["logits"])
    if device == "cuda" and (obstacle := cuda_obstacle("onnxruntime")):
        say(f"skipped ONNX Runtime on cuda: {obstacle.cause}")
        device = "cpu"
    session = open_graph(graph, device="cuda" if device == "cuda" else "cpu")
    difference = session.run(None, {"features": clips.numpy()})[0] - model(clips).detach().numpy()
    return gaps | {f"ONNX on {device}: logits": (np.abs(difference).max(), MAX_LOGIT_GAP)}


if __name__ == "__main__":
    main()

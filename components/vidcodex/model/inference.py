"""Run a trained network as scoring runs its bundle, for experiments that export nothing."""

import numpy as np
import torch

from vidcodex.model.examples import Examples
from vidcodex.model.network import Bottleneck, Network
from vidcodex.model.pca import Inputs
from vidcodex.scoring.decision import Classifier, Floats


@torch.no_grad()
def encode(network: Network, inputs: Inputs) -> Floats:
    """Give what the classifier takes: for a bottleneck, the concepts' probabilities."""
    return network.encode(*inputs.tensors()).numpy()


@torch.no_grad()
def label_logits(network: Network, inputs: Inputs) -> Floats:
    return network.classifier.logits(network.encode(*inputs.tensors())).numpy()


def classifier_of(network: Network, training: Examples) -> Classifier:
    @torch.no_grad()
    def run(concepts: Floats) -> list[Floats]:
        return [output.numpy() for output in network.classifier(torch.tensor(concepts))]

    prior = (
        network.concepts.prior.numpy()
        if isinstance(network, Bottleneck)
        else np.zeros(0, np.float32)
    )
    return Classifier(run, prior, training.label_rates()[:, : len(prior)])

"""Run a trained network as scoring runs its bundle, for trials and controls that export nothing."""

import torch

from vidcodex.model.network import BlackBox, Bottleneck
from vidcodex.model.reduction import Inputs
from vidcodex.scoring.decision import Classifier, Floats


@torch.no_grad()
def detect_concepts(network: Bottleneck, inputs: Inputs) -> Floats:
    return network.detect(*inputs.tensors())[0].sigmoid().numpy()


def classifier_of(network: Bottleneck) -> Classifier:
    @torch.no_grad()
    def run(concepts: Floats) -> tuple[Floats, Floats]:
        logits, attention = network.classifier(torch.tensor(concepts))
        return logits.numpy(), attention.numpy()

    return Classifier(run, network.classifier.weights().detach().numpy(), network.rates.numpy())


@torch.no_grad()
def label_probabilities(network: BlackBox, inputs: Inputs) -> Floats:
    return network.logits(*inputs.tensors()).softmax(dim=1).numpy()

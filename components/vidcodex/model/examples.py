"""The clips that a network learns from, and the untrained networks that fit them."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from vidcodex.model.network import Batch, BlackBox, Bottleneck
from vidcodex.model.reduction import Inputs
from vidcodex.model.temporal import TemporalConvolution
from vidcodex.params import Recipe, TrainParams


@dataclass(frozen=True)
class Examples:
    inputs: Inputs
    labels: NDArray[np.intp]  # [clips]
    concepts: NDArray[np.bool_]  # [clips, concepts]
    explained: NDArray[np.bool_]  # [clips]
    label_count: int

    def batch(self, device: torch.device) -> Batch:
        labels = torch.tensor(self.labels, device=device)
        concepts = torch.tensor(self.concepts, dtype=torch.float32, device=device)
        explained = torch.tensor(self.explained, device=device)
        return Batch(*self.inputs.tensors(device), labels, concepts, explained)


def new_bottleneck(examples: Examples, recipe: Recipe) -> Bottleneck:
    torch.manual_seed(recipe.seed)
    rates = torch.tensor(examples.concepts[examples.explained].mean(axis=0), dtype=torch.float32)
    temporal = _temporal(examples.inputs, recipe.train)
    return Bottleneck(temporal, rates=rates, labels=examples.label_count, beta=recipe.train.beta)


def new_black_box(examples: Examples, recipe: Recipe) -> BlackBox:
    torch.manual_seed(recipe.seed)
    return BlackBox(_temporal(examples.inputs, recipe.train), labels=examples.label_count)


def _temporal(inputs: Inputs, params: TrainParams) -> TemporalConvolution:
    axes = inputs.still.shape[-1], inputs.change.shape[-1]
    return TemporalConvolution(*axes, hidden=params.hidden, dropout=params.dropout)

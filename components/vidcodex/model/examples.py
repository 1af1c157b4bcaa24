"""The clips that a network learns from, and how they are drawn into batches."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vidcodex.model.pca import Inputs
from vidcodex.params import TrainParams
from vidcodex.scoring.decision import Floats


def strength(mentions: Floats) -> Floats:
    """Turn the share of people who mention a concept into a target: one in twenty gives 0.47.

    People name little of what they see, so the first mention says the most.
    """
    return mentions**0.25


class Batch(NamedTuple):
    still: Tensor
    change: Tensor
    labels: Tensor  # [clips, labels], one-hot
    concepts: Tensor  # [clips, concepts], the targets; 0 where they are not known
    known: Tensor  # [clips], 0 or 1

    def mixup(self) -> "Batch":
        """Mix each clip with its neighbour, in inputs and targets alike."""
        # A blend with a clip whose concepts are unknown has no true target, so those stay together.
        order, share = self.known.argsort(stable=True), torch.rand_like(self.known)
        ordered = (tensor[order] for tensor in self)
        return Batch(*(t.lerp(t.roll(1, 0), share.view(-1, *[1] * (t.ndim - 1))) for t in ordered))


@dataclass(frozen=True)
class Examples:
    inputs: Inputs
    labels: NDArray[np.intp]  # [clips]
    mentions: Floats  # [clips, concepts], the share of a clip's explanations that hold each
    known: NDArray[np.bool_]  # [clips], false where nothing is known of the concepts
    label_count: int

    def targets(self, params: TrainParams) -> Floats:
        targets = strength(self.mentions) if params.targets == "share" else self.mentions > 0
        return targets.astype(np.float32)

    def label_rates(self) -> Floats:
        """Give [labels, concepts]: the share of each label's known clips that hold each."""
        members = np.eye(self.label_count)[self.labels] * self.known[:, None]
        rates = members.T @ (self.mentions > 0) / np.maximum(members.sum(axis=0), 1)[:, None]
        return rates.astype(np.float32)

    def shard(self, rank: int, workers: int) -> "Examples":
        """Deal the clips out like cards, label by label."""
        rows = np.sort(np.argsort(self.labels, kind="stable")[rank::workers])
        inputs, labels = self.inputs[rows], self.labels[rows]
        return Examples(inputs, labels, self.mentions[rows], self.known[rows], self.label_count)

    def batch(self, params: TrainParams, device: torch.device) -> Batch:
        rest = np.eye(self.label_count)[self.labels], self.targets(params), self.known
        tensors = (torch.tensor(array, dtype=torch.float32, device=device) for array in rest)
        return Batch(*self.inputs.tensors(device), *tensors)

    def draw_epoch(self, oversampling: float, rng: np.random.Generator) -> NDArray[np.intp]:
        """Draw as many clips as there are: each once at 0, and each label equally often at 1."""
        order = rng.permutation(len(self.labels))
        ends = (np.bincount(self.labels)[self.labels[order]] ** -float(oversampling)).cumsum()
        marks = (np.arange(len(order)) + rng.random()) * ends[-1] / len(order)
        return rng.permutation(order[np.searchsorted(ends[:-1], marks)])

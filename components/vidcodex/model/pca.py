"""PCA: split a clip's features into what stays and what changes, and keep the main axes of each.

The split lets the temporal layer see motion whatever the background. It is fitted once, on training
clips and without labels, and makes every trial small.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from vidcodex.features.shards import FeatureShards

STILL_AXES, CHANGE_AXES = 256, 128
MAX_FITTING_ROWS = 4096
VARIANCE_FLOOR = 0.3  # Of the mean deviation, so that a channel that is nearly dead stays quiet.


@dataclass(frozen=True)
class Inputs:
    still: NDArray[np.float32]  # [clips, axes]
    change: NDArray[np.float32]  # [clips, frames, axes]

    def __getitem__(self, clips: NDArray[np.intp]) -> "Inputs":
        return Inputs(self.still[clips], self.change[clips])

    def tensors(self, device: torch.device | str = "cpu") -> tuple[Tensor, Tensor]:
        """On the CPU they share our memory, unless it is read-only."""
        still, change = (np.require(array, requirements="W") for array in (self.still, self.change))
        return torch.as_tensor(still, device=device), torch.as_tensor(change, device=device)


class PCA(nn.Module):
    """Standardise, project, and scale so that the outputs' mean square is 1."""

    centre: Tensor
    axes: Tensor

    def __init__(self, centre: Tensor, axes: Tensor) -> None:
        super().__init__()
        self.register_buffer("centre", centre)
        self.register_buffer("axes", axes)

    @classmethod
    def fit(cls, rows: Tensor, count: int) -> "PCA":
        centre, deviation = rows.mean(0), rows.std(0, correction=0)
        deviation = deviation + VARIANCE_FLOOR * deviation.mean()
        axes = torch.zeros(rows.shape[1], count)
        # Where the clips are stills, what is left of their change is rounding error.
        if deviation.mean() > 1e-5:
            with torch.random.fork_rng(devices=[]):
                torch.manual_seed(0)
                *_, axes = torch.svd_lowrank((rows - centre) / deviation, min(count, *rows.shape))
            axes = axes / deviation[:, None]
            axes = axes / ((rows - centre) @ axes).square().mean().sqrt()
        return cls(centre, axes)

    def forward(self, rows: Tensor) -> Tensor:
        return (rows - self.centre) @ self.axes


class FeaturePCA(nn.Module):
    def __init__(self, still: PCA, change: PCA) -> None:
        super().__init__()
        self.still, self.change = still, change
        self.appearance_width = len(still.centre)

    @classmethod
    def fit(cls, features: FeatureShards, training: NDArray[np.intp]) -> "FeaturePCA":
        rng = np.random.default_rng(0)
        clips = np.sort(rng.permutation(training)[:MAX_FITTING_ROWS])
        stills, changes = [], []
        for batch in features.batches(clips):
            still, change = _split(torch.from_numpy(batch), features.appearance_width)
            frames = change.flatten(0, 1)
            stills.append(still.clone())
            share = MAX_FITTING_ROWS * len(batch) // len(clips)
            changes.append(frames[rng.permutation(len(frames))[:share]])
        return cls(PCA.fit(torch.cat(stills), STILL_AXES), PCA.fit(torch.cat(changes), CHANGE_AXES))

    def save(self, path: Path) -> None:
        np.savez(path, *(buffer.numpy() for buffer in self.buffers()))

    @classmethod
    def load(cls, path: Path) -> "FeaturePCA":
        with np.load(path) as saved:
            buffers = [torch.from_numpy(array) for array in saved.values()]
        return cls(PCA(*buffers[:2]), PCA(*buffers[2:]))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        still, change = _split(features, self.appearance_width)
        # How a clip differs from the others says more than how much.
        still = self.still(still)
        return still / (still.square().mean(dim=1, keepdim=True) + 1e-6).sqrt(), self.change(change)

    def transform(self, features: FeatureShards) -> Inputs:
        """Project every clip."""
        clips, done = len(features.readable), 0
        for batch in features.batches(np.arange(clips)):
            parts = [part.numpy() for part in self(torch.from_numpy(batch))]
            if not done:  # Joining the parts at the end would take twice the memory.
                inputs = Inputs(*(np.empty((clips, *p.shape[1:]), np.float32) for p in parts))
            rows, done = slice(done, done + len(batch)), done + len(batch)
            inputs.still[rows], inputs.change[rows] = parts
        return inputs


def _split(features: Tensor, appearance_width: int) -> tuple[Tensor, Tensor]:
    mean = features.mean(dim=1, keepdim=True)
    return mean[:, 0, :appearance_width], features - mean

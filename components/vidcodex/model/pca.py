"""PCA: pool each stream of a clip's features over time, and keep the main axes of each.

What changes from frame to frame is reduced too, which lets the temporal layer see motion whatever
the background. It is all fitted once, on training clips, and makes every trial small.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import normalize

from vidcodex.features.shards import FeatureShards
from vidcodex.features.streams import Streams

LOOK_AXES, OTHER_AXES = 256, 128
MAX_FITTING_ROWS = 4096
VARIANCE_FLOOR = 0.3  # Of the mean deviation, so that a channel that is nearly dead stays quiet.


@dataclass(frozen=True)
class Inputs:
    pooled: NDArray[np.float32]  # [clips, axes]
    change: NDArray[np.float32]  # [clips, frames, axes]
    embedding: NDArray[np.float32]  # [clips, dimensions], which are none without a text tower

    def __getitem__(self, clips: NDArray[np.intp]) -> Inputs:
        return Inputs(*(array[clips] for array in vars(self).values()))

    def tensors(self, device: torch.device | str = "cpu") -> tuple[Tensor, Tensor, Tensor]:
        """On the CPU they share our memory, unless it is read-only."""
        pooled, change, embedding = (
            torch.as_tensor(np.require(array, requirements="W"), device=device)
            for array in vars(self).values()
        )
        return pooled, change, embedding


class PCA(nn.Module):
    """Standardise, project, and scale so that the outputs' mean square is 1."""

    centre: Tensor
    axes: Tensor

    def __init__(self, centre: Tensor, axes: Tensor) -> None:
        super().__init__()
        self.register_buffer("centre", centre)
        self.register_buffer("axes", axes)

    @classmethod
    def fit(cls, rows: Tensor, count: int) -> PCA:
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
    """From features [clips, frames, width] to the tensors of `Inputs`."""

    centre: Tensor
    gains: Tensor

    def __init__(self, streams: Streams, pcas: dict[str, PCA], centre: Tensor) -> None:
        super().__init__()
        self.streams, self.change = streams, pcas.pop("change")
        self.views = nn.ModuleDict(pcas)
        self.register_buffer("centre", centre)  # Of the embeddings.
        self.register_buffer("gains", torch.ones(len(pcas)))

    @classmethod
    def fit(cls, features: FeatureShards, training: NDArray[np.intp]) -> FeaturePCA:
        rng = np.random.default_rng(0)
        clips = np.sort(rng.permutation(training)[:MAX_FITTING_ROWS])
        parts = []
        for batch in map(torch.from_numpy, features.batches(clips)):
            frames = _change(batch, features.streams).flatten(0, 1)
            share = MAX_FITTING_ROWS * len(batch) // len(clips)
            others = {
                "change": frames[torch.tensor(rng.permutation(len(frames))[:share])],
                "embedding": _embedding(batch, features.streams),
            }
            parts.append(pooled_views(batch, features.streams) | others)
        rows = {name: torch.cat([part[name] for part in parts]) for name in parts[0]}
        centre = rows.pop("embedding").mean(dim=0)
        pcas = {n: PCA.fit(r, LOOK_AXES if n == "look" else OTHER_AXES) for n, r in rows.items()}
        return cls(features.streams, pcas, centre)

    @property
    def widths(self) -> dict[str, int]:
        """Give each view's number of axes, in the order that `Inputs.pooled` has them."""
        return {name: pca.get_buffer("axes").shape[1] for name, pca in self.views.items()}

    def weigh(self, shares: dict[str, float]) -> None:
        """Give each view its share of the pooled inputs' variance, and drop those with none."""
        widths, kept = self.widths, [name for name in self.views if shares[name]]
        self.views = nn.ModuleDict({name: self.views[name] for name in kept})
        self.gains = torch.tensor([shares[n] * widths["look"] / widths[n] for n in kept]).sqrt()

    def save(self, path: Path) -> None:
        np.savez(path, allow_pickle=False, **{n: b.numpy() for n, b in self.named_buffers()})

    @classmethod
    def load(cls, path: Path, streams: Streams) -> FeaturePCA:
        with np.load(path) as file:
            saved = {key.removeprefix("views."): torch.from_numpy(file[key]) for key in file}
        names = (key.removesuffix(".axes") for key in saved if key.endswith(".axes"))
        pcas = {name: PCA(saved[f"{name}.centre"], saved[f"{name}.axes"]) for name in names}
        pca = cls(streams, pcas, saved["centre"])
        pca.gains = saved["gains"]
        return pca

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        views = pooled_views(features, self.streams)
        projected = (pca(views[name]) for name, pca in self.views.items())
        # How a clip differs from the others says more than how much.
        pooled = [
            gain * rows / (rows.square().mean(dim=1, keepdim=True) + 1e-6).sqrt()
            for gain, rows in zip(self.gains.tolist(), projected, strict=True)
        ]
        embedding = normalize(_embedding(features, self.streams) - self.centre)
        return torch.cat(pooled, dim=1), self.change(_change(features, self.streams)), embedding

    def transform(self, features: FeatureShards) -> Inputs:
        """Project every clip."""
        clips, done = len(features.readable), 0
        for batch in features.batches(np.arange(clips)):
            parts = [part.numpy() for part in self(torch.from_numpy(batch))]
            if not done:  # Joining the parts at the end would take twice the memory.
                inputs = Inputs(*(np.empty((clips, *p.shape[1:]), np.float32) for p in parts))
            for array, part in zip(vars(inputs).values(), parts, strict=True):
                array[done : done + len(batch)] = part
            done += len(batch)
        return inputs


def pooled_views(features: Tensor, streams: Streams) -> dict[str, Tensor]:
    """Give each stream's mean over time and, of appearance and flow, the trend."""
    ramp = torch.linspace(-1, 1, int(features.shape[1]))
    mean, trend = features.mean(dim=1), (ramp - ramp.mean()) @ features / len(ramp)
    appearance, flow = streams.columns("appearance"), streams.columns("flow")
    views = {"look": mean[:, appearance], "trend": trend[:, appearance]}
    if streams.flow:
        views["flow"] = torch.cat([mean[:, flow], trend[:, flow]], dim=1)
    others = (name for name in ("second", "moving", "direction") if getattr(streams, name))
    return views | {name: mean[:, streams.columns(name)] for name in others}


def _change(features: Tensor, streams: Streams) -> Tensor:
    columns = streams.columns("appearance"), streams.columns("flow"), streams.moments
    frames = torch.cat([features[..., each] for each in columns], dim=2)
    return frames - frames.mean(dim=1, keepdim=True)


def _embedding(features: Tensor, streams: Streams) -> Tensor:
    return normalize(features[..., streams.columns("embedding")].mean(dim=1))

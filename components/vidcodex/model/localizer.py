"""Weakly supervised temporal localization: learn when concepts are seen, from clips with no times.

Two small networks guess a clip's concepts from one frame alone: one from its look, and one from its
motion. A guess rises only in the frames that tell. The localizer has no say in the label.

Shapes: N clips, F frames, K concepts.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import gelu

from vidcodex.features.shards import FeatureShards
from vidcodex.features.streams import Streams
from vidcodex.model.corpus import Batch, Examples
from vidcodex.model.network import ConceptLayer
from vidcodex.model.pca import MAX_FITTING_ROWS, PCA
from vidcodex.model.training import fit
from vidcodex.params import Recipe

AXES, WIDTH, GAIN, DROPOUT, NOISE = 128, 128, 0.4, 0.3, 1.0


class FrameReader(nn.Module):
    """From one view of the frames to the concepts' logits [N, F, K]."""

    def __init__(self, pca: PCA, examples: Examples, recipe: Recipe) -> None:
        super().__init__()
        self.pca, self.frame = pca, nn.Linear(pca.axes.shape[1], WIDTH)
        self.dropout = nn.Dropout(DROPOUT)
        self.concepts = ConceptLayer(WIDTH, examples, recipe.train)

    def logits(self, frames: Tensor) -> Tensor:
        if self.training:  # Or it would recognise the clip.
            frames = frames + NOISE * torch.randn_like(frames)
        return self.concepts(self.dropout(gelu(self.frame(GAIN * frames))))

    def forward(self, batch: Batch) -> Tensor:
        return self.concepts.loss(self.logits(batch.change).transpose(0, 1), batch)


class ConceptLocalizer(nn.Module):
    def __init__(self, streams: Streams, look: FrameReader, motion: FrameReader) -> None:
        super().__init__()
        self.streams, self.look, self.motion = streams, look, motion

    def forward(self, features: Tensor) -> Tensor:
        """Give [N, F, K, 2]: each concept's chance by each frame's look, and by its motion."""
        views = zip((self.look, self.motion), frame_views(features, self.streams), strict=True)
        logits = [reader.logits(reader.pca(view)) for reader, view in views]
        return torch.stack(logits, dim=3).sigmoid()


def frame_views(features: Tensor, streams: Streams) -> tuple[Tensor, Tensor]:
    """Give each frame's look, and the motion into and out of it. Without flow, that is change."""

    def around(steps: Tensor) -> Tensor:
        return steps + torch.cat([steps[:, :1], steps[:, :-1]], dim=1)

    look = features[..., streams.columns("appearance")]
    if streams.flow:
        return look, around(features[..., streams.columns("flow")])
    frames = torch.cat([look, features[..., streams.moments]], dim=2)
    steps = torch.cat([frames[:, 1:], frames[:, -1:]], dim=1) - frames
    return look, torch.cat([around(steps), around(steps.abs()).sqrt()], dim=2)


def train_localizer(
    examples: Examples, features: FeatureShards, rows: NDArray[np.intp], recipe: Recipe
) -> ConceptLocalizer:
    """`rows` are the places of the examples' clips among the `features`."""
    rng, frames = np.random.default_rng(0), examples.inputs.change.shape[1]
    some = np.sort(rng.permutation(rows)[: MAX_FITTING_ROWS // frames])

    def views(clips: NDArray[np.intp], view: int) -> Iterator[Tensor]:
        for batch in features.batches(clips):
            yield frame_views(torch.from_numpy(batch), features.streams)[view]

    def train(view: int) -> FrameReader:
        pca = PCA.fit(torch.cat(list(views(some, view))).flatten(0, 1), AXES)
        inputs = replace(examples.inputs, change=torch.cat([*map(pca, views(rows, view))]).numpy())
        torch.manual_seed(recipe.seed)
        reader = FrameReader(pca, examples, recipe)
        fit(reader, replace(examples, inputs=inputs), recipe.updated({"train.mixup": False}))
        return reader

    return ConceptLocalizer(features.streams, train(0), train(1))

"""Weakly supervised temporal localization: learn when concepts happen, from clips with no times.

It must guess a clip's concepts after every frame, from that frame and the earlier ones. Its belief
in a concept then climbs when the concept first shows. A network that sees the whole clip would
point instead at whatever consequence is easiest to see. The localizer has no say in the label.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, max_pool1d, pad

from vidcodex.model.corpus import Batch, Examples
from vidcodex.model.network import ConceptLayer
from vidcodex.model.training import fit
from vidcodex.params import Recipe

WIDTH, GAIN, DROPOUT = 128, 0.4, 0.5
FRAME_NOISE, CLIP_NOISE = 0.4, 0.8  # Or it would recognise a clip by its first frames.


class ConceptLocalizer(nn.Module):
    def __init__(self, examples: Examples, recipe: Recipe) -> None:
        super().__init__()
        self.frame = nn.Linear(examples.inputs.change.shape[-1], WIDTH)
        self.dropout = nn.Dropout1d(DROPOUT)
        self.concepts = ConceptLayer(WIDTH, examples, recipe.train)

    def logits(self, change: Tensor) -> Tensor:
        """From [clips, frames, axes], give [clips, frames, concepts]."""
        since_start = change - change[:, :1]  # The clip's mean would give later frames away.
        if self.training:
            since_start = since_start + FRAME_NOISE * torch.randn_like(change)
            since_start = since_start + CLIP_NOISE * torch.randn_like(change[:, :1])
        seen = gelu(self.frame(GAIN * since_start)).transpose(1, 2)
        return self.concepts(self.dropout(self._running_maximum(seen)).transpose(1, 2))

    def forward(self, batch: Batch) -> Tensor:
        return self.concepts.loss(self.logits(batch.change).transpose(0, 1), batch)

    def _running_maximum(self, seen: Tensor) -> Tensor:
        if self.training:
            return seen.cummax(dim=2).values
        frames = int(seen.shape[2])  # ONNX has no cummax.
        return max_pool1d(pad(seen, (frames - 1, 0), value=-1), frames, stride=1)


def train_localizer(examples: Examples, recipe: Recipe) -> ConceptLocalizer:
    torch.manual_seed(recipe.seed)
    localizer = ConceptLocalizer(examples, recipe)
    fit(localizer, examples, recipe)
    return localizer

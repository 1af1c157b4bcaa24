"""The temporal layer: one hidden state for a clip, from its look and from how it changes."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from vidcodex.model import motion
from vidcodex.params import TrainParams

CHANGE_NOISE_SHARE = 0.55
# Changes have many more weights than the look, and would overfit first at the same pace.
CHANGE_GAIN = 0.15
MOTION_AXES = 64  # More make it no better, and slower.
MOTION_SHARE = 1 / 8  # Of train.hidden. Motion costs a state for every frame.


class TemporalLayer(nn.Module):
    def __init__(self, still_axes: int, change_axes: int, params: TrainParams) -> None:
        super().__init__()
        motion_width = int(MOTION_SHARE * params.hidden)
        self.width, self.noise = params.hidden + motion_width, params.noise
        self.look = nn.Linear(still_axes, params.hidden)
        self.motion = motion.layer(
            params.temporal, axes=min(change_axes, MOTION_AXES), width=motion_width
        )
        self.dropout = nn.Dropout(params.dropout)

    def forward(self, still: Tensor, change: Tensor) -> Tensor:
        change = change[..., :MOTION_AXES]
        if self.training:  # The inputs' mean square is 1. Without noise, clips are memorised.
            still = still + self.noise * torch.randn_like(still)
            change = change + self.noise * CHANGE_NOISE_SHARE * torch.randn_like(change)
        # An event need show in only one frame.
        events = self.motion(CHANGE_GAIN * change).amax(dim=1)
        return self.dropout(torch.cat([gelu(self.look(still)), events], dim=1))

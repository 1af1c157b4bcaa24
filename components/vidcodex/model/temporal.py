"""The temporal layer: one hidden state for a clip, from its look and from how it changes."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from vidcodex.params import TrainParams

CHANGE_NOISE_SHARE = 0.55
# Changes have many more weights than the look, and would overfit first at the same pace.
CHANGE_GAIN = 0.15
MOTION_AXES = 64  # More make it no better, and slower.
MOTION_SHARE = 1 / 8  # Of train.hidden. Motion costs a state for every frame.


class TemporalConvolution(nn.Module):
    """Two convolutions over time, so that each frame sees seven."""

    def __init__(self, axes: int, width: int) -> None:
        super().__init__()
        self.near = nn.Conv1d(axes, width, 3, padding=1)
        self.far = nn.Conv1d(width, width, 3, padding=2, dilation=2)

    def forward(self, change: Tensor) -> Tensor:
        near = gelu(self.near(change.transpose(1, 2)))
        return (near + gelu(self.far(near))).transpose(1, 2)


class TemporalLstm(nn.Module):
    def __init__(self, axes: int, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(axes, width, batch_first=True)

    def forward(self, change: Tensor) -> Tensor:
        return self.lstm(change)[0]


# By `train.temporal`. Each takes [clips, frames, axes] to [clips, frames, width].
MOTION_LAYERS = {"convolution": TemporalConvolution, "lstm": TemporalLstm}


class TemporalLayer(nn.Module):
    def __init__(self, still_axes: int, change_axes: int, params: TrainParams) -> None:
        super().__init__()
        motion_width = int(MOTION_SHARE * params.hidden)
        self.width, self.noise = params.hidden + motion_width, params.noise
        self.look = nn.Linear(still_axes, params.hidden)
        self.motion = MOTION_LAYERS[params.temporal](min(change_axes, MOTION_AXES), motion_width)
        self.dropout = nn.Dropout(params.dropout)

    def forward(self, still: Tensor, change: Tensor) -> Tensor:
        change = change[..., :MOTION_AXES]
        if self.training:  # The inputs' mean square is 1. Without noise, clips are memorised.
            still = still + self.noise * torch.randn_like(still)
            change = change + self.noise * CHANGE_NOISE_SHARE * torch.randn_like(change)
        # An event need show in only one frame.
        events = self.motion(CHANGE_GAIN * change).amax(dim=1)
        return self.dropout(torch.cat([gelu(self.look(still)), events], dim=1))

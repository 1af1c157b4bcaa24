"""The temporal layer: a hidden state for each frame, from the clip's look and its changes."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

# Noise on the inputs, whose mean square is 1, keeps a few hundred clips from being memorised.
STILL_NOISE, CHANGE_NOISE = 1.0, 0.5
# Changes have many more weights than the look, and would overfit first at the same pace.
CHANGE_GAIN = 0.15


class TemporalConvolution(nn.Module):
    """From still [N, axes] and change [N, T, axes] to [N, T, hidden]. Each frame sees seven."""

    def __init__(self, still_axes: int, change_axes: int, *, hidden: int, dropout: float) -> None:
        super().__init__()
        self.look = nn.Linear(still_axes, hidden)
        self.near = nn.Conv1d(change_axes, hidden, 3, padding=1)
        self.far = nn.Conv1d(hidden, hidden, 3, padding=2, dilation=2)
        self.dropout = nn.Dropout1d(dropout)

    def forward(self, still: Tensor, change: Tensor) -> Tensor:
        if self.training:
            still = still + STILL_NOISE * torch.randn_like(still)
            change = change + CHANGE_NOISE * torch.randn_like(change)
        motion = gelu(self.near(CHANGE_GAIN * change.transpose(1, 2)))
        motion = motion + gelu(self.far(motion))
        return self.dropout(motion + gelu(self.look(still))[:, :, None]).transpose(1, 2)

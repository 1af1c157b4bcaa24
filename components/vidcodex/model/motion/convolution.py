"""Two convolutions over time, so that each frame sees seven."""

from torch import Tensor, nn
from torch.nn.functional import gelu


class Layer(nn.Module):
    def __init__(self, axes: int, width: int) -> None:
        super().__init__()
        self.near = nn.Conv1d(axes, width, 3, padding=1)
        self.far = nn.Conv1d(width, width, 3, padding=2, dilation=2)

    def forward(self, change: Tensor) -> Tensor:
        near = gelu(self.near(change.transpose(1, 2)))
        return (near + gelu(self.far(near))).transpose(1, 2)

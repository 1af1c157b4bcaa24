"""An LSTM, so that each frame sees all that came before."""

from torch import Tensor, nn


class Layer(nn.Module):
    def __init__(self, axes: int, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(axes, width, batch_first=True)

    def forward(self, change: Tensor) -> Tensor:
        return self.lstm(change)[0]

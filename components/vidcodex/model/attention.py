"""Attention over concepts. From [clips, concepts], each layer gives a gate and the scores.

The classifier reads gate × probability.
"""

import torch
from torch import Tensor, nn

NOTHING = 0.3  # The part of "nothing is seen", so that a faint concept cannot take all attention.


class NoAttention(nn.Module):
    def forward(self, concepts: Tensor) -> tuple[Tensor, Tensor]:
        ones = torch.ones_like(concepts)
        return ones, ones / concepts.shape[1]


class PaperAttention(nn.Module):
    """a = softmax(tanh(Wc + b)). The gate is a times the number of concepts, so it starts at 1."""

    def __init__(self, concepts: int) -> None:
        super().__init__()
        self.layer = nn.Linear(concepts, concepts)
        nn.init.zeros_(self.layer.weight)
        nn.init.zeros_(self.layer.bias)

    def forward(self, concepts: Tensor) -> tuple[Tensor, Tensor]:
        scores = self.layer(concepts).tanh().softmax(dim=1)
        return scores * self.layer.in_features, scores


class EvidenceAttention(nn.Module):
    """A softmax over the concepts' log probabilities: attention goes to what is seen.

    It has no weights, since the label would leak through them.
    """

    def __init__(self, prior_total: float) -> None:
        super().__init__()
        self.scale = prior_total + NOTHING  # The gate is about 1 for a usual clip.

    def forward(self, concepts: Tensor) -> tuple[Tensor, Tensor]:
        share = torch.ones_like(concepts) / (concepts.sum(dim=1, keepdim=True) + NOTHING)
        return self.scale * share, share * concepts

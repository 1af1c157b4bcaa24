"""From concepts to a label.

Shapes: N clips, K concepts, L labels. Each head is linear in pieces: `forward` gives logits
[N, L], and `slopes` gives [N, L, K], what a unit of each input adds to them in that clip.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from vidcodex.model.examples import Examples
from vidcodex.scoring.decision import MAX_SHOWN

MAX_WEIGHT = 6.0  # Per unit of support. Scores are well below 1 even for a concept that is there.
GAIN = 5.0  # Weights and bases must grow large, and sooner than Adam allows.
MLP_WIDTH = 128
# A network learns a label's few clips by heart, and scores new ones lower. So in training, a label
# must win by this margin, in logits, over its number of clips.
MARGIN = 8.0


class EvidenceHead(nn.Module):
    """Each label makes its case with as many concepts as can be shown, and the best case wins."""

    limits: Tensor

    def __init__(self, support: Tensor) -> None:
        super().__init__()
        self.register_buffer("limits", MAX_WEIGHT * support)
        self.use = nn.Parameter(torch.zeros_like(support))
        self.base = nn.Parameter(torch.zeros(len(support)))

    def forward(self, inputs: Tensor) -> Tensor:
        return (self.slopes(inputs) * inputs[:, None]).sum(dim=2) + GAIN * self.base

    def slopes(self, inputs: Tensor) -> Tensor:
        weights = self.limits * (GAIN * self.use).sigmoid()
        evidence = weights * inputs[:, None]
        strongest = evidence.topk(min(MAX_SHOWN, self.use.shape[1]), dim=2).indices
        counted = torch.zeros_like(evidence).scatter(2, strongest, 1.0)
        return weights * counted


class LinearHead(nn.Module):
    def __init__(self, inputs: int, labels: int, *, gain: float) -> None:
        super().__init__()
        self.gain, self.layer = gain, nn.Linear(inputs, labels)
        nn.init.zeros_(self.layer.weight)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.layer(self.gain * inputs)

    def slopes(self, inputs: Tensor) -> Tensor:
        return self.gain * self.layer.weight * torch.ones_like(inputs)[:, None]


class MlpHead(nn.Module):
    def __init__(self, inputs: int, labels: int, *, gain: float) -> None:
        super().__init__()
        self.gain = gain
        self.first, self.second = nn.Linear(inputs, MLP_WIDTH), nn.Linear(MLP_WIDTH, labels)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.second(self.first(self.gain * inputs).relu())

    def slopes(self, inputs: Tensor) -> Tensor:
        active = (self.first(self.gain * inputs) > 0).float()
        return self.gain * (self.second.weight * active[:, None]) @ self.first.weight


Head = EvidenceHead | LinearHead | MlpHead


class LabelClassifier(nn.Module):
    margins: Tensor
    inverse_temperature: Tensor

    def __init__(self, attention: nn.Module, head: Head, examples: Examples) -> None:
        super().__init__()
        self.attention, self.head = attention, head
        clips = np.bincount(examples.labels, minlength=examples.label_count).clip(min=1)
        self.register_buffer("margins", torch.tensor(MARGIN / clips, dtype=torch.float32))
        self.register_buffer("inverse_temperature", torch.ones(()))  # Calibration sets it.

    def logits(self, concepts: Tensor) -> Tensor:
        return self._relative(self.head(self.attention(concepts)[0] * concepts))

    def loss(self, concepts: Tensor, labels: Tensor) -> Tensor:
        """Give L_Y."""
        return cross_entropy(self.logits(concepts) - self.margins, labels)

    def forward(self, concepts: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Give the logits, the attention scores, and [N, L, K] weights on the probabilities."""
        gate, scores = self.attention(concepts)
        weights = self._relative(self.head.slopes(gate * concepts)) * gate[:, None]
        return self.logits(concepts), scores, weights

    def _relative(self, by_label: Tensor) -> Tensor:
        """Centre over the labels, so that what is positive favours its label over the others."""
        return self.inverse_temperature * (by_label - by_label.mean(dim=1, keepdim=True))

"""The bottleneck model, and the black box that it is measured against.

Shapes: N clips, T frames, K concepts, L labels. Each network's `forward` gives its loss on a batch.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from vidcodex.model.temporal import TemporalConvolution

# The share of training clips whose label is decided from people's concepts in place of the model's.
# This ties the classifier to what a concept means, and not to small differences in its score.
CORRECTED_SHARE = 0.25
# Few concepts are present at once, so their weights must grow large, and sooner than Adam allows.
WEIGHT_GAIN = 5.0


class Batch(NamedTuple):
    still: Tensor
    change: Tensor
    labels: Tensor  # [N]
    concepts: Tensor  # [N, K], 0 or 1
    explained: Tensor  # [N], false where nobody explained the clip


def pool(frame_logits: Tensor) -> Tensor:
    """Take a soft maximum over time, since an event need show in only some frames."""
    return frame_logits.logsumexp(dim=1) - math.log(frame_logits.shape[1])


class AttentionClassifier(nn.Module):
    """The paper's attention over concepts, then a linear layer, so that contributions add up."""

    def __init__(self, concepts: int, labels: int) -> None:
        super().__init__()
        self.attention = nn.Linear(concepts, concepts)
        self.weight = nn.Parameter(torch.zeros(labels, concepts))
        self.base = nn.Parameter(torch.zeros(labels))
        nn.init.zeros_(self.attention.weight)
        nn.init.zeros_(self.attention.bias)

    def weights(self) -> Tensor:
        """Give [L, K], centred over labels so that a positive weight favours its label."""
        return (self.weight - self.weight.mean(dim=0)) * (WEIGHT_GAIN * self.attention.in_features)

    def forward(self, concepts: Tensor) -> tuple[Tensor, Tensor]:
        attention = self.attention(concepts).tanh().softmax(dim=1)
        return (attention * concepts) @ self.weights().T + self.base, attention


class Bottleneck(nn.Module):
    rates: Tensor

    def __init__(
        self, temporal: TemporalConvolution, *, rates: Tensor, labels: int, beta: float
    ) -> None:
        super().__init__()
        self.beta = beta
        self.temporal = temporal
        self.concepts = nn.Linear(temporal.look.out_features, len(rates))
        self.concepts.bias.data = torch.logit(rates, eps=1e-3)
        self.classifier = AttentionClassifier(len(rates), labels)
        self.register_buffer("rates", rates)

    def detect(self, still: Tensor, change: Tensor) -> tuple[Tensor, Tensor]:
        """Give each concept's logit [N, K], and its logit in each frame [N, T, K]."""
        frame_logits = self.concepts(self.temporal(still, change))
        return pool(frame_logits), frame_logits

    def forward(self, batch: Batch) -> Tensor:
        """Give L_Y + β·L_C (Eq. 3), with L_C summed over concepts. Averaged, the label leaks."""
        concept_logits, _ = self.detect(batch.still, batch.change)
        concepts = concept_logits.sigmoid()
        if self.training:
            corrected = batch.explained & (torch.rand_like(concepts[:, 0]) < CORRECTED_SHARE)
            concepts = torch.where(corrected[:, None], batch.concepts, concepts)
        errors = binary_cross_entropy_with_logits(concept_logits, batch.concepts, reduction="none")
        concept_loss = (errors.sum(dim=1) * batch.explained).mean()
        return cross_entropy(self.classifier(concepts)[0], batch.labels) + self.beta * concept_loss


class BlackBox(nn.Module):
    """The paper's "Standard" model: the same temporal layer, with no concepts."""

    def __init__(self, temporal: TemporalConvolution, *, labels: int) -> None:
        super().__init__()
        self.temporal = temporal
        self.output = nn.Linear(temporal.look.out_features, labels)

    def logits(self, still: Tensor, change: Tensor) -> Tensor:
        return pool(self.output(self.temporal(still, change)))

    def forward(self, batch: Batch) -> Tensor:
        return cross_entropy(self.logits(batch.still, batch.change), batch.labels)

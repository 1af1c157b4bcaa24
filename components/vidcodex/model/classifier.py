"""From concepts to a label, through attention and a head.

Shapes: N clips, K concepts, L labels. From [N, K], attention gives a gate and the scores, and the
head reads gate × probability. Each head is linear in pieces: `forward` gives logits [N, L], and
`slopes` gives [N, L, K], what a unit of each input adds to them in that clip.
"""

import numpy as np
import torch
from scipy.special import betaincinv, logit
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from vidcodex.model.corpus import Examples
from vidcodex.params import TrainParams
from vidcodex.scoring.decision import MAX_SHOWN, Floats

NOTHING = 0.3  # The part of "nothing is seen", so that a faint concept cannot take all attention.
MAX_WEIGHT = 6.0  # Per unit of support. Scores are well below 1 even for a concept that is there.
GAIN = 5.0  # Weights and bases must grow large, and sooner than Adam allows.
MLP_WIDTH = 128
# A network learns a label's few clips by heart, and scores new ones lower. So in training, a label
# must win by this margin, in logits, over its number of clips.
MARGIN = 8.0
DOUBT = 0.05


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


def label_classifier(
    width: int, prior_total: float, examples: Examples, params: TrainParams
) -> LabelClassifier:
    """Make the one that `params` names. It reads `width` concepts, or a black box's units."""
    attends, has_concepts = params.bottleneck == "attention", params.bottleneck != "none"
    if has_concepts and params.classifier == "evidence":
        attention = EvidenceAttention(prior_total) if attends else NoAttention()
        return LabelClassifier(attention, EvidenceHead(torch.tensor(support(examples))), examples)
    kind = MlpHead if params.classifier == "mlp" else LinearHead
    head = kind(width, examples.label_count, gain=GAIN if has_concepts else 1)
    return LabelClassifier(PaperAttention(width) if attends else NoAttention(), head, examples)


def support(examples: Examples) -> Floats:
    """Give [labels, concepts]: the log of a concept's rate in a label over its rate elsewhere.

    Each is a lower bound that is 95% sure, and at least 0. So chance earns next to nothing. The
    evidence head's weights stay within this, so the label cannot travel through a concept that
    people do not give as a reason for it, nor through small differences in a concept's score.
    """
    inside, known = examples.label_counts()
    outside, prior = inside.sum(axis=0) - inside, (known / known.sum(axis=0)).clip(1e-6, 1 - 1e-6)
    share = betaincinv(inside + prior, outside + 1 - prior, DOUBT)  # Of the concept's clips.
    return (logit(share) - logit(prior)).clip(min=0).astype(np.float32)

"""The networks that give a label. Each one's `forward` gives its loss on a batch."""

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from vidcodex.model.attention import EvidenceAttention, NoAttention, PaperAttention
from vidcodex.model.classifier import GAIN, EvidenceHead, LabelClassifier, LinearHead, MlpHead
from vidcodex.model.examples import Batch, Examples
from vidcodex.model.support import support
from vidcodex.model.temporal import TemporalLayer
from vidcodex.params import Recipe, TrainParams


class ConceptLayer(nn.Linear):
    """Gives each concept a logit, which starts at the concept's prior: its mean target."""

    prior: Tensor

    def __init__(self, width: int, examples: Examples, params: TrainParams) -> None:
        prior = torch.tensor(examples.targets(params)[examples.known].mean(axis=0))
        super().__init__(width, len(prior))
        self.known_share = float(examples.known.mean())
        self.register_buffer("prior", prior)
        nn.init.zeros_(self.weight)
        self.bias.data = torch.logit(prior, eps=1e-3)

    def loss(self, logits: Tensor, batch: Batch) -> Tensor:
        """Give L_C: cross-entropy, summed over concepts and averaged over the clips that have them.

        Averaged over concepts, it would be too weak to keep the label from leaking.
        """
        errors = batch.known[:, None] * softplus(logits) - batch.concepts * logits
        return errors.sum(dim=-1).mean() / self.known_share


class Bottleneck(nn.Module):
    def __init__(self, temporal: TemporalLayer, examples: Examples, params: TrainParams) -> None:
        super().__init__()
        self.beta, self.temporal = params.beta, temporal
        self.concepts = ConceptLayer(temporal.width, examples, params)
        self.classifier = _concept_classifier(self.concepts.prior, examples, params)

    def encode(self, still: Tensor, change: Tensor) -> Tensor:
        """Give all that the classifier gets: each concept's probability."""
        return self.concepts(self.temporal(still, change)).sigmoid()

    def forward(self, batch: Batch) -> Tensor:
        """Give L_Y + β·L_C (Eq. 3)."""
        logits = self.concepts(self.temporal(batch.still, batch.change))
        label_loss = self.classifier.loss(logits.sigmoid(), batch.labels)
        return label_loss + self.beta * self.concepts.loss(logits, batch)


class BlackBox(nn.Module):
    """The paper's "Standard" model: the same temporal layer, with no concepts."""

    def __init__(self, temporal: TemporalLayer, examples: Examples, params: TrainParams) -> None:
        super().__init__()
        kind = MlpHead if params.classifier == "mlp" else LinearHead
        head = kind(temporal.width, examples.label_count, gain=1)
        self.temporal, self.classifier = temporal, LabelClassifier(NoAttention(), head, examples)

    def encode(self, still: Tensor, change: Tensor) -> Tensor:
        return self.temporal(still, change)

    def forward(self, batch: Batch) -> Tensor:
        return self.classifier.loss(self.encode(batch.still, batch.change), batch.labels)


Network = Bottleneck | BlackBox


def new_network(examples: Examples, recipe: Recipe) -> Network:
    torch.manual_seed(recipe.seed)
    axes = examples.inputs.still.shape[-1], examples.inputs.change.shape[-1]
    kind = BlackBox if recipe.train.bottleneck == "none" else Bottleneck
    return kind(TemporalLayer(*axes, recipe.train), examples, recipe.train)


def _concept_classifier(prior: Tensor, examples: Examples, params: TrainParams) -> LabelClassifier:
    attends = params.bottleneck == "attention"
    if params.classifier == "evidence":
        attention = EvidenceAttention(float(prior.sum())) if attends else NoAttention()
        return LabelClassifier(attention, EvidenceHead(torch.tensor(support(examples))), examples)
    kind = MlpHead if params.classifier == "mlp" else LinearHead
    head = kind(len(prior), examples.label_count, gain=GAIN)
    return LabelClassifier(PaperAttention(len(prior)) if attends else NoAttention(), head, examples)

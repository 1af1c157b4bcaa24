"""The networks that give a label. Each one's `forward` gives its loss on a batch."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, softplus

from vidcodex.model.classifier import label_classifier
from vidcodex.model.corpus import Batch, Examples
from vidcodex.model.grounding import Grounding
from vidcodex.model.pca import Inputs
from vidcodex.params import Recipe, TrainParams
from vidcodex.scoring.decision import Classifier, Floats

CHANGE_NOISE_SHARE = 0.55
# Changes have many more weights than the look, and would overfit first at the same pace.
CHANGE_GAIN, CHANGE_GAIN_IF_LINEAR = 0.15, 0.04
LINEAR_NORM = 5.0  # Of the inputs of a linear read-out. It sets the pace at which that learns.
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
    """One hidden state for a clip, from its pooled views and from how it changes.

    A language model's features are made to be read linearly. Any others get a dense layer.
    """

    def __init__(self, inputs: Inputs, params: TrainParams) -> None:
        super().__init__()
        pooled_axes, change_axes = inputs.pooled.shape[-1], inputs.change.shape[-1]
        motion_width, self.noise = int(MOTION_SHARE * params.hidden), params.noise
        self.look = None if inputs.embedding.size else nn.Linear(pooled_axes, params.hidden)
        self.gain = LINEAR_NORM / float(np.sqrt(np.square(inputs.pooled).mean(axis=0).sum() + 1))
        self.change_gain = CHANGE_GAIN_IF_LINEAR if self.look is None else CHANGE_GAIN
        self.width = motion_width + (pooled_axes if self.look is None else params.hidden)
        self.motion = MOTION_LAYERS[params.temporal](min(change_axes, MOTION_AXES), motion_width)
        self.dropout = nn.Dropout(params.dropout)

    def forward(self, pooled: Tensor, change: Tensor) -> Tensor:
        change = change[..., :MOTION_AXES]
        if self.training:  # The inputs' mean square is about 1. Without noise, clips are memorised.
            pooled = pooled + self.noise * torch.randn_like(pooled)
            change = change + self.noise * CHANGE_NOISE_SHARE * torch.randn_like(change)
        # An event need show in only one frame.
        events = self.motion(self.change_gain * change).amax(dim=1)
        if self.look is None:
            return torch.cat([self.gain * pooled, self.dropout(events)], dim=1)
        return self.dropout(torch.cat([gelu(self.look(pooled)), events], dim=1))


class ConceptLayer(nn.Linear):
    """Gives each concept a logit, which starts at the concept's prior: its mean target."""

    prior: Tensor
    known_share: Tensor

    def __init__(self, width: int, examples: Examples, params: TrainParams) -> None:
        known = examples.taught.sum(axis=0, dtype=np.float32).clip(min=1)
        prior = torch.tensor(examples.targets(params).sum(axis=0) / known)
        super().__init__(width, len(prior))
        self.register_buffer("known_share", torch.tensor(known / len(examples.labels)))
        self.register_buffer("prior", prior)
        nn.init.zeros_(self.weight)
        self.bias.data = torch.logit(prior, eps=1e-3)

    def loss(self, logits: Tensor, batch: Batch) -> Tensor:
        """Give L_C: cross-entropy, summed over concepts and averaged over the clips that have them.

        Averaged over concepts, it would be too weak to keep the label from leaking.
        """
        errors = batch.taught * softplus(logits) - batch.concepts * logits
        return (errors / self.known_share).sum(dim=-1).mean()


class Bottleneck(nn.Module):
    def __init__(self, temporal: TemporalLayer, examples: Examples, params: TrainParams) -> None:
        super().__init__()
        self.beta, self.temporal = params.beta, temporal
        self.concepts = ConceptLayer(temporal.width, examples, params)
        self.grounding: Grounding | None = None
        if examples.texts is not None:
            by_clip = examples.inputs.embedding, examples.targets(params), examples.taught
            self.grounding = Grounding(*map(torch.tensor, (examples.texts, *by_clip)))
        prior = self.concepts.prior
        self.classifier = label_classifier(len(prior), float(prior.sum()), examples, params)

    def concept_logits(self, pooled: Tensor, change: Tensor, embedding: Tensor) -> Tensor:
        logits, bias = self.concepts(self.temporal(pooled, change)), self.concepts.bias
        return logits if self.grounding is None else self.grounding(logits - bias, bias, embedding)

    def encode(self, pooled: Tensor, change: Tensor, embedding: Tensor) -> Tensor:
        """Give all that the classifier gets: each concept's probability."""
        return self.concept_logits(pooled, change, embedding).sigmoid()

    def forward(self, batch: Batch) -> Tensor:
        """Give L_Y + β·L_C (Eq. 3)."""
        logits = self.concept_logits(batch.pooled, batch.change, batch.embedding)
        label_loss = self.classifier.loss(logits.sigmoid(), batch.labels)
        return label_loss + self.beta * self.concepts.loss(logits, batch)


class BlackBox(nn.Module):
    """The paper's "Standard" model: the same temporal layer, with no concepts."""

    def __init__(self, temporal: TemporalLayer, examples: Examples, params: TrainParams) -> None:
        super().__init__()
        self.temporal = temporal
        self.classifier = label_classifier(temporal.width, 0, examples, params)

    def encode(self, pooled: Tensor, change: Tensor, embedding: Tensor) -> Tensor:
        return self.temporal(pooled, change)

    def forward(self, batch: Batch) -> Tensor:
        return self.classifier.loss(self.temporal(batch.pooled, batch.change), batch.labels)


Network = Bottleneck | BlackBox


def new_network(examples: Examples, recipe: Recipe) -> Network:
    torch.manual_seed(recipe.seed)
    kind = BlackBox if recipe.train.bottleneck == "none" else Bottleneck
    return kind(TemporalLayer(examples.inputs, recipe.train), examples, recipe.train)


@torch.no_grad()
def encode(network: Network, inputs: Inputs) -> Floats:
    """Give what the classifier takes: for a bottleneck, the concepts' probabilities."""
    return network.encode(*inputs.tensors()).numpy()


@torch.no_grad()
def label_logits(network: Network, inputs: Inputs) -> Floats:
    return network.classifier.logits(network.encode(*inputs.tensors())).numpy()


def classifier_of(network: Network, training: Examples) -> Classifier:
    @torch.no_grad()
    def run(concepts: Floats) -> list[Floats]:
        return [output.numpy() for output in network.classifier(torch.tensor(concepts))]

    prior = network.concepts.prior.numpy() if isinstance(network, Bottleneck) else np.zeros(0, "f4")
    return Classifier(run, prior, training.label_rates()[:, : len(prior)])

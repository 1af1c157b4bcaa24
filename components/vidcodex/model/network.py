"""The networks that give a label. Each one's `forward` gives its loss on a batch."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, softplus

from vidcodex.model.classifier import label_classifier
from vidcodex.model.corpus import Batch, Examples
from vidcodex.model.pca import Inputs
from vidcodex.params import Recipe, TrainParams
from vidcodex.scoring.decision import Classifier, Floats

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
    """One hidden state for a clip, from its look and from how it changes."""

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
        prior = self.concepts.prior
        self.classifier = label_classifier(len(prior), float(prior.sum()), examples, params)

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
        self.temporal = temporal
        self.classifier = label_classifier(temporal.width, 0, examples, params)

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

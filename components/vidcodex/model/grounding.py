"""Ground concepts in language: a detector starts from its phrases, and explanations correct it.

Shapes: N clips, K concepts, D dimensions. A clip's likeness to a concept is the cosine between
their embeddings, in standard deviations above the training clips that lack it. It is used twice.

- It is added to the concept's logit, as far as it agrees with people's explanations.
- It caps that logit. A clip that is much less like the phrases than the clips of which people said
  them does not hold the concept, whatever else it shares with those: their place, or their label.

Where the text tower cannot see a concept, likeness counts for nothing and the cap rarely binds.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, softplus

PRIOR_CLIPS = 3  # A concept is taken to be like the others, with the weight of this many clips.
TRUST = 0.2  # The slope, for each unit of likeness that the concept's clips have.
MAX_LIFT = 1.5  # What that likeness may add to their logit.
# The cap is at even odds this many deviations below the concept's clips: if seen, and if not.
REACH, BLIND_REACH = 1.5, 3.0
WELL_SEEN = 2.0  # A mean likeness.
CAP_SLOPE = 2.0
SHARING, NEIGHBOURS = 0.5, 8


class Grounding(nn.Module):
    """Nothing here is trained, so neither loss can turn it into something else.

    Args:
        texts: [K, D], each concept's phrases.
        clips: [N, D], the training clips.
        targets: [N, K], what they hold.
        taught: [N, K], true where that is known.
    """

    directions: Tensor
    offsets: Tensor
    slopes: Tensor
    floors: Tensor
    sharing: Tensor

    def __init__(self, texts: Tensor, clips: Tensor, targets: Tensor, taught: Tensor) -> None:
        super().__init__()
        texts = normalize(texts)
        cosines = clips @ texts.T
        others = taught * ((targets == 0) + PRIOR_CLIPS / taught.sum(dim=0))
        centre = (others * cosines).sum(dim=0) / others.sum(dim=0)
        spread = ((others * (cosines - centre).square()).sum(dim=0) / others.sum(dim=0)).sqrt()
        self.register_buffer("directions", texts.T / (spread + 1e-6))
        self.register_buffer("offsets", centre / (spread + 1e-6))

        likeness, counts = self.likeness(clips), targets.sum(dim=0) + PRIOR_CLIPS
        totals = (targets * likeness).sum(dim=0)
        usual = totals.sum() / targets.sum().clamp(min=1)
        mean = texts.any(dim=1) * (totals + PRIOR_CLIPS * usual) / counts
        variance = ((targets * (likeness - mean).square()).sum(dim=0) + PRIOR_CLIPS) / counts
        deviation, seen = variance.sqrt().clamp(min=1), mean.clamp(min=1e-6)
        reach = BLIND_REACH + (REACH - BLIND_REACH) * (seen / WELL_SEEN).clamp(max=1)
        self.register_buffer("slopes", torch.minimum(TRUST * seen, MAX_LIFT / seen))
        self.register_buffer("floors", torch.minimum(mean - reach * deviation, mean / 2))
        self.register_buffer("sharing", _sharing(texts))

    def likeness(self, clips: Tensor) -> Tensor:
        return clips @ self.directions - self.offsets

    def forward(self, corrections: Tensor, bias: Tensor, clips: Tensor) -> Tensor:
        """From learned [N, K] corrections and the clips' embeddings, give the concepts' logits."""
        likeness = self.likeness(clips)
        logits = bias + self.slopes * likeness + corrections @ self.sharing
        return logits - softplus(logits - CAP_SLOPE * (likeness - self.floors))  # A soft minimum.


def _sharing(texts: Tensor) -> Tensor:
    """Give [K, K], by which a rare concept borrows from the corrections of those worded like it."""
    own = torch.eye(len(texts))
    alike = (texts @ texts.T).relu().square() * (1 - own)
    least = alike.topk(min(NEIGHBOURS, len(texts)), dim=0).values[-1]
    return own + SHARING * alike * (alike >= least)

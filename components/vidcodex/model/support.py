"""How far people's explanations tie each concept to each label.

The default classifier's weights stay within this. So the label cannot travel through a concept that
people do not give as a reason for it, nor through small differences in a concept's score.
"""

import numpy as np
from scipy.special import betaincinv, logit

from vidcodex.model.examples import Examples
from vidcodex.scoring.decision import Floats

DOUBT = 0.05


def support(examples: Examples) -> Floats:
    """Give [labels, concepts]: the log of a concept's rate in a label over its rate elsewhere.

    Each is a lower bound that is 95% sure, and at least 0. So chance earns next to nothing.
    """
    members = np.eye(examples.label_count)[examples.labels] * examples.known[:, None]
    inside = members.T @ (examples.mentions > 0)
    outside, prior = inside.sum(axis=0) - inside, (members.sum(axis=0) / members.sum())[:, None]
    share = betaincinv(inside + prior, outside + 1 - prior, DOUBT)  # Of the concept's clips.
    return (logit(share) - logit(prior)).clip(min=0).astype(np.float32)

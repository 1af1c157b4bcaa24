"""Scale a network's logits so that its confidence is how often it is right. No label changes."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from vidcodex.model.examples import Examples
from vidcodex.model.inference import label_logits
from vidcodex.model.network import Network
from vidcodex.scoring.decision import Floats

LIMITS = (0.05, 20.0)


def calibrate(network: Network, validation: Examples) -> None:
    logits = label_logits(network, validation.inputs)
    network.classifier.sharpness *= best_sharpness(logits, validation.labels)


def best_sharpness(logits: Floats, labels: NDArray[np.intp]) -> float:
    """Give the factor on the logits that makes the labels likeliest."""
    # As in Platt scaling. A few clips that are all right are no ground for certainty.
    doubt, count = 1 / (len(labels) + 2), logits.shape[1]
    targets = np.where(np.eye(count, dtype=bool)[labels], 1 - doubt, doubt / (count - 1))

    def loss(factor: float) -> float:
        return -(targets * log_softmax(factor * logits.astype(float), axis=1)).sum()

    return float(minimize_scalar(loss, bounds=LIMITS, method="bounded").x)

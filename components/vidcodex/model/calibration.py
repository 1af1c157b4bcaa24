"""Calibration by temperature scaling: confidence becomes how often it is right."""

import copy

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from vidcodex.model.corpus import Examples
from vidcodex.model.network import Network, classifier_of, encode, label_logits
from vidcodex.scoring.decision import Classifier, Decisions, Floats, decide

LIMITS = (0.05, 20.0)


def calibrated_decisions(
    network: Network, training: Examples, validation: Examples
) -> tuple[Decisions, Classifier]:
    """Decide on the validation clips with a calibrated copy, so `network` can go on training."""
    network = copy.deepcopy(network).cpu().eval()
    logits = label_logits(network, validation.inputs)
    network.classifier.inverse_temperature *= fit_inverse_temperature(logits, validation.labels)
    classifier = classifier_of(network, training)
    return decide(encode(network, validation.inputs), classifier), classifier


def fit_inverse_temperature(logits: Floats, labels: NDArray[np.intp]) -> float:
    """Give the factor on the logits that makes the labels likeliest."""
    # As in Platt scaling. A few clips that are all right are no ground for certainty.
    doubt, count = 1 / (len(labels) + 2), logits.shape[1]
    targets = np.where(np.eye(count, dtype=bool)[labels], 1 - doubt, doubt / (count - 1))

    def loss(factor: float) -> float:
        return -(targets * log_softmax(factor * logits.astype(float), axis=1)).sum()

    return float(minimize_scalar(loss, bounds=LIMITS, method="bounded").x)

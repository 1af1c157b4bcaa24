"""Calibration on held-out clips, so that a number is how often such a claim is right.

The label's confidence gets temperature scaling, and each reason's probability gets Platt scaling.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, log_softmax

from vidcodex.scoring.decision import Decisions, Floats, ReasonCalibration, claim_features
from vidcodex.utils.stats import column_aucs

LIMITS = (0.05, 20.0)
# With no claims to learn from, a reason's probability is the detector's own.
PRIOR_WEIGHTS = np.array([1.0, 0.0, 0.0])
WEIGHT_RIDGE, OFFSET_RIDGE = 1.0, 2.0
MIN_AUC = 0.7  # Below this, a concept cannot be seen reliably.
MIN_CLAIMS = 20  # With fewer, the reasons count as unchecked.


def fit_inverse_temperature(logits: Floats, labels: NDArray[np.intp]) -> float:
    """Give the factor on the logits that makes the labels likeliest."""
    # As in Platt scaling. A few clips that are all right are no ground for certainty.
    doubt, count = 1 / (len(labels) + 2), logits.shape[1]
    targets = np.where(np.eye(count, dtype=bool)[labels], 1 - doubt, doubt / (count - 1))

    def loss(factor: float) -> float:
        return -(targets * log_softmax(factor * logits.astype(float), axis=1)).sum()

    return float(minimize_scalar(loss, bounds=LIMITS, method="bounded").x)


@dataclass(frozen=True)
class Claims:
    """What a model says of explained clips that it has not learned from, and how that fares."""

    decisions: Decisions  # With nothing withheld.
    rates: Floats  # [labels, concepts], in that model's training
    mentioned: NDArray[np.bool_]  # [clips, concepts]
    borne_out: NDArray[np.bool_]  # [clips, concepts], read only where a concept is shown


def fit_reason_calibration(
    folds: Sequence[Claims], *, described: NDArray[np.bool_] | bool = False
) -> ReasonCalibration:
    """Fit a logistic regression on the claims, with an offset for each concept.

    The offsets are shrunk to a common one, so a rare concept is taken to fare like the others.
    `described` marks the concepts whose reliability the text tower has vouched for.
    """
    made = np.concatenate([fold.decisions.shown_present for fold in folds])
    features = np.concatenate(
        [claim_features(f.decisions.concepts, f.decisions.logits, f.rates) for f in folds]
    )[made]
    truth = np.concatenate([fold.borne_out for fold in folds])[made]
    concept_of, count, free = made.nonzero()[1], made.shape[1], len(PRIOR_WEIGHTS)
    centre = np.r_[PRIOR_WEIGHTS, np.zeros(count + 1)]
    ridge = np.r_[np.full(free, WEIGHT_RIDGE), 0.1, np.full(count, OFFSET_RIDGE)]

    def loss(x: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        logits = features @ x[:free] + x[free] + x[free + 1 :][concept_of]
        errors, pull = expit(logits) - truth, ridge * (x - centre)
        gradient = np.r_[errors @ features, errors.sum(), np.bincount(concept_of, errors, count)]
        fit = (np.logaddexp(0, logits) - truth * logits).sum()
        return fit + pull @ (x - centre) / 2, gradient + pull

    # More evidence for a claim must never make it less likely.
    bounds = [(0, None)] * free + [(None, None)] * (count + 1)
    x = minimize(loss, centre, jac=True, method="L-BFGS-B", bounds=bounds).x.round(4)
    scores = np.concatenate([fold.decisions.concepts for fold in folds])
    aucs = column_aucs(scores, np.concatenate([fold.mentioned for fold in folds]))
    checked = len(truth) >= MIN_CLAIMS
    # Where nothing could be checked, a reason is marked so, and not withheld for that.
    reliable = (aucs >= MIN_AUC) | (np.isnan(aucs) & (not checked)) | described
    offsets = zip((x[free] + x[free + 1 :]).round(4).tolist(), reliable, strict=True)
    return ReasonCalibration(
        weights=x[:free].tolist(),
        offsets=[offset if is_reliable else None for offset, is_reliable in offsets],
        checked=checked,
        unchecked=np.flatnonzero(described & ~made.any(axis=0)).tolist(),
    )

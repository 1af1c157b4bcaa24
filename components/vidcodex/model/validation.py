"""Out-of-fold predictions for a model. They calibrate it, and show its mistakes in the report."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidcodex.model.calibration import Claims, fit_inverse_temperature, fit_reason_calibration
from vidcodex.model.corpus import Examples
from vidcodex.model.network import Network, classifier_of, encode, label_logits
from vidcodex.params import Recipe
from vidcodex.scoring.decision import Classifier, Decisions, ReasonCalibration, decide
from vidcodex.utils.stats import rows_of

# From clips' numbers and [clips, concepts] claims, to those that people bear out.
Judge = Callable[[NDArray[np.intp], NDArray[np.bool_]], NDArray[np.bool_]]


@dataclass(frozen=True)
class Fitted:
    """A network, the clips that it learned from, and those that were held out of that."""

    network: Network
    training: Examples
    held_out: Examples
    rows: NDArray[np.intp]  # The numbers of the held-out clips.

    def classifier(self, calibration: ReasonCalibration | None) -> Classifier:
        return replace(classifier_of(self.network, self.training), calibration=calibration)

    def decide(self, calibration: ReasonCalibration | None) -> Decisions:
        return decide(encode(self.network, self.held_out.inputs), self.classifier(calibration))


def calibrate(
    folds: Sequence[Fitted], recipe: Recipe, *, judge: Judge | None = None
) -> tuple[float, ReasonCalibration | None]:
    """Scale the folds' logits by one factor, and give that and the calibration of their reasons.

    With no `judge`, a claim counts as borne out if the clip holds a phrase of the concept. The
    paper's method, and a model with no concepts, get no calibration of reasons.
    """
    logits = np.concatenate([label_logits(fold.network, fold.held_out.inputs) for fold in folds])
    factor = fit_inverse_temperature(logits, np.concatenate([f.held_out.labels for f in folds]))
    for fold in folds:
        fold.network.classifier.inverse_temperature *= factor
    if recipe.concepts.method == "paper" or recipe.train.bottleneck == "none":
        return factor, None
    claims = [_claims(fold, judge) for fold in folds]
    described = folds[0].training.described
    calibration = fit_reason_calibration(claims, described=described)
    if calibration.checked or not np.any(described):
        return factor, calibration
    # The detector alone is far too modest. Until people's words can do it, pseudo-labels scale it.
    guessed = fit_reason_calibration(list(map(_pseudo_claims, folds)), described=described)
    return factor, guessed.model_copy(update={"checked": False})


def _claims(fold: Fitted, judge: Judge | None) -> Claims:
    known = np.flatnonzero(fold.held_out.known)
    decisions, mentioned = rows_of(fold.decide(None), known), fold.held_out.mentions[known] > 0
    borne_out = judge(fold.rows[known], decisions.shown_present) if judge else mentioned
    return Claims(decisions, fold.training.label_rates(), mentioned, borne_out)


def _pseudo_claims(fold: Fitted) -> Claims:
    held = np.logical_or(fold.held_out.mentions, fold.held_out.pseudo_labels)
    return Claims(fold.decide(None), fold.training.label_rates(), held, held)


def calibrated_decisions(
    network: Network, training: Examples, validation: Examples, recipe: Recipe
) -> tuple[Decisions, Classifier]:
    """Decide on the validation clips with a calibrated copy, so `network` can go on training."""
    rows = np.arange(len(validation.labels))
    fold = Fitted(copy.deepcopy(network).cpu().eval(), training, validation, rows)
    _, calibration = calibrate([fold], recipe)
    return fold.decide(calibration), fold.classifier(calibration)


def save_decisions(
    folds: Sequence[Fitted], calibration: ReasonCalibration | None, path: Path
) -> None:
    """Store what each network decides on its validation clips, in the order of their `rows`."""
    parts = [vars(fold.decide(calibration)) for fold in folds]
    joined = Decisions(**{name: np.concatenate([p[name] for p in parts]) for name in parts[0]})
    rows = np.concatenate([fold.rows for fold in folds])
    np.savez(path, rows=np.sort(rows), **vars(rows_of(joined, rows.argsort())))

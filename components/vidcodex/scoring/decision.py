"""From concept probabilities to a label, and the concepts that are shown as its reasons.

Shapes: N clips, K concepts, L labels. Trials and bundles both decide through this code.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

Floats = NDArray[np.float32]

MAX_SHOWN = 3
# People mention only some of what they see, so a concept that is there may score well below 0.5.
# It may be present, and is no absence, once it is this much of the way from its prior to certainty.
PRESENCE_MARGIN = 0.035
MIN_PROBABILITY = 0.5  # A claim that is likelier wrong than right is not shown.
SURE = 0.8
MIN_SHARE_OF_STRONGEST = 0.1  # A concept that counts for less is no reason.
MAX_ABSENCES_TRIED = 16
CLIPS_AT_ONCE = 256  # Each has a weight for every label and concept.


class ReasonCalibration(BaseModel, frozen=True):
    """From `claim_features` to the rate at which people bore such claims out, on held-out clips."""

    weights: tuple[float, float, float]
    offsets: list[float | None]  # By concept. It is None for one that cannot be seen reliably.
    checked: bool  # False if too few claims could be held against anyone's words.
    implications: list[tuple[int, int]] = []  # Pairs of concepts, whose first implies the second.
    unchecked: list[int] = []  # Described concepts, of which no claim met anyone's words.

    @property
    def reliable(self) -> NDArray[np.bool_]:
        return np.array([offset is not None for offset in self.offsets], bool)

    def __call__(self, features: Floats) -> Floats:
        logits = (features * self.weights).sum(axis=2) + [offset or 0 for offset in self.offsets]
        return ((1 + np.tanh(logits / 2)) / 2).astype(np.float32)


@dataclass(frozen=True)
class Classifier:
    """A model with no bottleneck has one too, with K = 0: none of its inputs is a concept."""

    # Gives logits [N, L], attention [N, K], and each clip's weights on its concepts [N, L, K].
    run: Callable[[Floats], Sequence[Floats]]
    prior: Floats  # [K], each concept's mean score in training.
    rates: Floats  # [L, K], the share of each label's training clips that hold each concept.
    calibration: ReasonCalibration | None = None  # Without one, no reason is withheld.


@dataclass(frozen=True)
class Decisions:
    """The contributions and the base add up to the logit of the predicted label."""

    concepts: Floats  # [N, K], the detector's scores
    probabilities: Floats  # [N, K], that each is there. If it is present, that is calibrated.
    attention: Floats  # [N, K]
    logits: Floats  # [N, L]
    labels: NDArray[np.intp]  # [N]
    contributions: Floats  # [N, K], signed
    present: NDArray[np.bool_]  # [N, K]
    shown: NDArray[np.bool_]  # [N, K]

    @property
    def bases(self) -> Floats:
        return self.logits.max(axis=1) - self.contributions.sum(axis=1)

    @property
    def shown_present(self) -> NDArray[np.bool_]:
        return self.shown & self.present

    def likely(self, clip: int) -> NDArray[np.bool_]:
        """Mark a clip's present concepts that are shown, or are likelier there than not."""
        is_probable = self.probabilities[clip] >= MIN_PROBABILITY
        return self.present[clip] & (self.shown[clip] | is_probable)

    def without_reasons(self, clips: NDArray[np.bool_]) -> Decisions:
        return replace(self, shown=self.shown & ~clips[:, None])

    def reasons(self, clip: int) -> list[int]:
        """Number a clip's shown concepts, strongest first."""
        return sorted(np.flatnonzero(self.shown[clip]), key=lambda k: -self.contributions[clip, k])


def decide(inputs: Floats, classifier: Classifier, *, certain: Sequence[int] = ()) -> Decisions:
    """Predict, and of the concepts that count most for the label, show those that are likely true.

    `certain` numbers the concepts whose inputs a person has given.
    """
    blocks = (inputs[s : s + CLIPS_AT_ONCE] for s in range(0, len(inputs), CLIPS_AT_ONCE))
    parts = [vars(_decide(block, classifier, list(certain))).values() for block in blocks]
    return Decisions(*map(np.concatenate, zip(*parts, strict=True)))


def _decide(inputs: Floats, classifier: Classifier, certain: list[int]) -> Decisions:
    logits, attention, weights = classifier.run(inputs)
    concepts, attention, weights = (
        values[..., : len(classifier.prior)] for values in (inputs, attention, weights)
    )
    labels, clips = logits.argmax(axis=1), np.arange(len(logits))
    by_label = weights * concepts[:, None]
    contributions = by_label[clips, labels]
    present = is_present(concepts, classifier.prior)

    reasons = np.where(present, contributions, 0)
    for clip in np.flatnonzero(_won_by_default(logits, by_label.sum(axis=2))):
        worth = _worth_of_absences(concepts[clip], present[clip], logits[clip], classifier)
        reasons[clip] += np.where(worth > 0, worth + contributions[clip], 0)
    floor = MIN_SHARE_OF_STRONGEST * reasons.max(axis=1, keepdims=True, initial=0)
    shown = (reasons > floor) & strongest(reasons, MAX_SHOWN)
    probabilities = concepts
    if calibration := classifier.calibration:
        calibrated = calibration(claim_features(concepts, logits, classifier.rates))
        is_given = np.isin(np.arange(concepts.shape[1]), certain)
        probabilities = np.where(present & ~is_given, calibrated, concepts)
        # A weaker concept does not take the place of one that is withheld: it did not decide.
        shown &= is_given | calibration.reliable & (~present | (calibrated >= MIN_PROBABILITY))
        _say_each_thing_once(shown, present, probabilities, calibration.implications)
    # What an absence is worth comes out of the base, which is the logit when nothing is seen.
    contributions = np.where(shown, reasons, contributions)
    return Decisions(
        concepts, probabilities, attention, logits, labels, contributions, present, shown
    )


def _say_each_thing_once(
    shown: NDArray[np.bool_],
    present: NDArray[np.bool_],
    probabilities: Floats,
    implications: list[tuple[int, int]],
) -> None:
    """Of "shoots a gun" and "shoots something", keep the first if it is sure, or else the likelier.

    Always to keep the more particular would trade true reasons for doubtful ones.
    """
    for first, second in implications:
        both = (shown & present)[:, [first, second]].all(axis=1)
        stays = probabilities[:, first] >= probabilities[:, second].clip(max=SURE)
        shown[:, second] &= ~(both & stays)
        shown[:, first] &= ~(both & ~stays)


def claim_features(concepts: Floats, logits: Floats, rates: Floats) -> Floats:
    """Give [N, K, 3] log odds: the concept's score, the label's, and its rate under that label."""
    confidence, usual = softmax(logits).max(axis=1, keepdims=True), rates[logits.argmax(axis=1)]
    shares = np.stack(np.broadcast_arrays(concepts, confidence, usual), axis=2).clip(0.01, 0.99)
    return np.log(shares / (1 - shares))


def is_present(concepts: Floats, prior: Floats) -> NDArray[np.bool_]:
    return concepts >= np.minimum(prior + PRESENCE_MARGIN * (1 - prior), 0.5)


def strongest(scores: Floats, count: int | NDArray[np.intp]) -> NDArray[np.bool_]:
    """Mark the `count` highest scores of each row. `count` may differ by row."""
    ranks = np.argsort(-scores, axis=1, kind="stable").argsort(axis=1)
    return ranks < np.reshape(count, (-1, 1))


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits.astype(float) - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def _won_by_default(logits: Floats, evidence: Floats) -> NDArray[np.bool_]:
    """Mark the clips whose label is likelier than not, yet owes most of its lead to its base."""
    top_two = np.argsort(logits, axis=1)[:, -2:]
    lead, earned = (np.diff(np.take_along_axis(x, top_two, 1))[:, 0] for x in (logits, evidence))
    return (softmax(logits).max(axis=1) > 0.5) & (earned < lead / 2)


def _worth_of_absences(
    concepts: Floats, present: NDArray[np.bool_], logits: Floats, classifier: Classifier
) -> Floats:
    """For one clip, give [K]: 0, or what the label gains by an absence that decides.

    An absence decides if the concept's presence would change the label. It is worth what the label
    would then lose, times how often the rival labels hold the concept.
    """
    label, worth = logits.argmax(), np.zeros_like(concepts)
    expected = softmax(np.delete(logits, label)) @ np.delete(classifier.rates, label, axis=0)
    missing = np.flatnonzero(strongest(expected[None] * ~present, MAX_ABSENCES_TRIED)[0] & ~present)
    if len(missing):
        imagined = np.tile(concepts, (len(missing), 1))
        imagined[np.arange(len(missing)), missing] = 1
        after = classifier.run(imagined)[0]
        lost = logits[label] - after[:, label]
        worth[missing] = expected[missing] * lost * (after.argmax(axis=1) != label)
    return worth

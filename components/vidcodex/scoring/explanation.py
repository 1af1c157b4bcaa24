"""Put a decision about one clip into a record, with each concept's time and a person's fixes."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from vidcodex.errors import InputError
from vidcodex.scoring.decision import Classifier, Decisions, Floats, decide, is_present, softmax
from vidcodex.scoring.manifest import ConceptEntry, Manifest
from vidcodex.scoring.records import Score, ShownConcept
from vidcodex.video.frames import Frames

UNSUPPORTED = "no concept supports this label"
UNFAMILIAR = "the clip looks unlike those of training"
DEAD_CAMERA = {
    "blank": "the frames are blank, as from a dead camera, so the label is only a guess",
    "frozen": "the frames are all the same, as from a dead camera, so the label is only a guess",
}
FAR_LONGER = 2  # Times the longest clip of training.
MIN_SHARE_OF_SURPRISE = 0.1


@dataclass(frozen=True)
class ConceptPrediction:
    """What a model made of a clip, before it decided."""

    frames: Frames
    concepts: Floats  # [concepts], their probabilities
    beliefs: Floats  # [frames, concepts], after each frame
    novelty: float  # Above 1 for an unfamiliar clip.


@dataclass(frozen=True)
class Correction:
    id: str
    name: str
    detected: float  # The probability that the model gave it.
    was_present: bool
    present: bool


@dataclass(frozen=True)
class Explanation:
    """One clip's record, with all that is needed to show it."""

    score: Score
    frames: Frames | None = None  # None if the clip cannot be read.
    corrections: tuple[Correction, ...] = ()
    uncorrected: Score | None = None

    @property
    def added(self) -> set[str]:
        """Give the ids of the concepts that only a correction makes present. They have no time."""
        return {fix.id for fix in self.corrections if fix.present and not fix.was_present}


def explain(
    blank: Score,
    prediction: ConceptPrediction,
    fixes: Mapping[int, bool],
    classifier: Classifier,
    manifest: Manifest,
) -> Explanation:
    """Decide, and fill in the `blank` record. With `fixes`, decide again on the fixed concepts."""
    frames, detected = prediction.frames, prediction.concepts
    blank = replace(blank, warnings=_warnings(frames, prediction.novelty, manifest))
    score = _fill(blank, prediction, decide(detected[None], classifier), manifest)
    if not fixes:
        return Explanation(score, frames)
    fixed, seen, named = detected.copy(), is_present(detected, manifest.prior), manifest.concepts
    fixed[list(fixes)] = list(fixes.values())
    note = f"without corrections, the label is {score.label}"
    blank = replace(blank, warnings=[note, *blank.warnings])
    again = _fill(blank, prediction, decide(fixed[None], classifier), manifest)
    made = (
        Correction(named[k].id, named[k].name, float(detected[k]), seen[k], fixes[k]) for k in fixes
    )
    return Explanation(again, frames, tuple(made), score)


def is_dead_camera(score: Score) -> bool:
    return any(warning in DEAD_CAMERA.values() for warning in score.warnings)


def _warnings(frames: Frames, novelty: float, manifest: Manifest) -> list[str]:
    warnings = []
    if frames.dead_feed and frames.dead_feed not in manifest.training.dead_feeds:
        warnings.append(DEAD_CAMERA[frames.dead_feed])
    if novelty > 1:
        warnings.append(UNFAMILIAR)
    longest_s = manifest.training.longest_clip_s
    if frames.duration_s > FAR_LONGER * longest_s:
        warnings.append(
            f"the clip lasts {frames.duration_s:.1f} s, far longer than any in training "
            f"({longest_s:.1f} s), so score it in windows"
        )
    return warnings


def _fill(
    blank: Score, prediction: ConceptPrediction, decision: Decisions, manifest: Manifest
) -> Score:
    """`decision` is about this clip alone. Its concepts differ from the sighting's if corrected."""
    if is_dead := is_dead_camera(blank):
        decision = decision.without_reasons()
    reasons = decision.reasons(0)
    probabilities = dict(zip(manifest.labels, softmax(decision.logits[0]).tolist(), strict=True))
    label = manifest.labels[decision.labels[0]]
    return replace(
        blank,
        warnings=blank.warnings if reasons or is_dead else [*blank.warnings, UNSUPPORTED],
        label=label,
        confidence=probabilities[label],
        probabilities=probabilities,
        logit=float(decision.logits.max()),
        base=float(decision.bases[0]),
        others=float(decision.contributions[~decision.shown].sum()),
        concepts=[_shown(k, prediction, decision, manifest) for k in reasons],
    )


def _shown(
    k: int, prediction: ConceptPrediction, decision: Decisions, manifest: Manifest
) -> ShownConcept:
    concept, edges = manifest.concepts[k], prediction.frames.edges_s
    start, end = float(edges[0]), float(edges[-1])
    # An absence has no moment, and nor has a concept that only a correction put there.
    if (decision.present[0] & is_present(prediction.concepts, manifest.prior))[k]:
        surprise = prediction.concepts[k] - concept.prior
        start, end = time_span(prediction.beliefs[:, k], edges, surprise=surprise)
    return ShownConcept(
        id=concept.id,
        name=concept.name,
        present=bool(decision.present[0, k]),
        probability=float(decision.concepts[0, k]),
        attention=float(decision.attention[0, k]),
        contribution=float(decision.contributions[0, k]),
        start_s=round(start, 3),
        end_s=round(end, 3),
    )


def time_span(
    belief: Floats, edges_s: NDArray[np.float64], *, surprise: float
) -> tuple[float, float]:
    """Centre a span on the frame where `belief` has climbed halfway. A slow climb makes it wider.

    `surprise` is how far the concept's probability is above its prior. If the climb accounts
    for little of that, the concept is in the clip's look, and the span is the whole clip.
    """
    if _climb(belief).max() <= MIN_SHARE_OF_SURPRISE * max(surprise, 0):
        return float(edges_s[0]), float(edges_s[-1])
    early, middle, late = (frame_reaching(belief, part) for part in (0.25, 0.5, 0.75))
    reach = min((late - early) // 2, middle, len(belief) - 1 - middle)
    return float(edges_s[middle - reach]), float(edges_s[middle + reach + 1])


def frame_reaching(belief: Floats, part: float) -> int:
    """Number the first frame by which `belief` has made this part of its climb."""
    climb = _climb(belief)
    return int(np.argmax(climb >= part * climb.max()))


def _climb(belief: Floats) -> Floats:
    return belief - np.minimum.accumulate(belief)


def parse_fixes(typed: Iterable[str]) -> dict[str, bool]:
    """Read `CONCEPT=0` and `CONCEPT=1`."""
    fixes: dict[str, bool] = {}
    for text in typed:
        concept, _, value = (part.strip() for part in text.rpartition("="))
        if not concept or value not in ("0", "1"):
            raise InputError(f"--fix takes CONCEPT=0 or CONCEPT=1, not '{text}'.")
        if fixes.setdefault(concept, value == "1") != (value == "1"):
            raise InputError(f"'{concept}' cannot be both present and absent.")
    return fixes


def number_fixes(fixes: Mapping[str, bool], concepts: list[ConceptEntry]) -> dict[int, bool]:
    """Key corrections, given by concept id or name, by the concept's place in the model."""
    numbered: dict[int, bool] = {}
    for typed, present in fixes.items():
        if present not in (0, 1):
            raise InputError(f"Correct '{typed}' to True or False, not {present!r}.")
        number = _find(typed, concepts)
        if numbered.setdefault(number, bool(present)) != present:
            raise InputError(f"'{concepts[number].name}' cannot be both present and absent.")
    return numbered


def _find(typed: str, concepts: list[ConceptEntry]) -> int:
    if not concepts:
        raise InputError("This model has no bottleneck, so it has no concepts to correct.")
    found = [k for k, concept in enumerate(concepts) if concept.id == typed] or [
        k for k, concept in enumerate(concepts) if _fold(concept.name) == _fold(typed)
    ]
    if len(found) > 1:
        ids = ", ".join(concepts[k].id for k in found)
        raise InputError(f"{len(found)} concepts are named '{typed}'. Use one's id: {ids}.")
    if not found:
        nearest = difflib.get_close_matches(typed, [c.name for c in concepts], n=3, cutoff=0)
        raise InputError(
            f"The model has no concept '{typed}'. The nearest are: {'; '.join(nearest)}."
        )
    return found[0]


def _fold(name: str) -> str:
    return " ".join(name.casefold().split())

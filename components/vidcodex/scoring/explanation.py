"""Put a decision about one clip into a record, with each concept's time and a person's fixes."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from vidcodex.errors import InputError
from vidcodex.scoring.decision import Classifier, Floats, decide, is_present, softmax
from vidcodex.scoring.manifest import ConceptEntry, Manifest
from vidcodex.scoring.records import Score, ShownConcept
from vidcodex.scoring.spans import find_spans
from vidcodex.video.frames import Frames

UNSUPPORTED = "the model has an answer, but no reason that it can stand behind"
NO_CONCEPTS = "the model has no reasons yet: it learned from labels alone"
UNFAMILIAR = "the clip looks unlike those of training"
DEAD_CAMERA = {
    "blank": "the frames are blank, as from a dead camera, so the label is only a guess",
    "frozen": "the frames are all the same, as from a dead camera, so the label is only a guess",
}
MAX_NOVELTY = 1.05  # For a reason. Some of the clips that calibrated it were just over 1.
FAR_LONGER = 2  # Times the longest clip of training.


@dataclass(frozen=True)
class ConceptPrediction:
    """What a model made of a clip, before it decided."""

    frames: Frames
    concepts: Floats  # [concepts], their probabilities
    curves: Floats  # The localizer's, over the frames.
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
    score = _fill(blank, prediction, {}, classifier, manifest)
    if not fixes:
        return Explanation(score, frames)
    seen, named = is_present(detected, manifest.prior), manifest.concepts
    note = f"without corrections, the label is {score.label}"
    blank = replace(blank, warnings=[note, *blank.warnings])
    again = _fill(blank, prediction, fixes, classifier, manifest)
    given = decide(detected[None], classifier).probabilities[0]
    made = (
        Correction(named[k].id, named[k].name, float(given[k]), seen[k], fixes[k]) for k in fixes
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
    blank: Score,
    prediction: ConceptPrediction,
    fixes: Mapping[int, bool],
    classifier: Classifier,
    manifest: Manifest,
) -> Score:
    concepts = prediction.concepts.copy()
    concepts[list(fixes)] = list(fixes.values())
    decision = decide(concepts[None], classifier, certain=list(fixes))
    reasons, is_dead = decision.reasons(0), is_dead_camera(blank)
    if is_dead or is_beyond_calibration(prediction.novelty, manifest):
        reasons = [k for k in reasons if k in fixes and not is_dead]

    edges = prediction.frames.edges_s
    # An absence has no moment, and nor has a concept that only a correction put there.
    detected = prediction.concepts[: len(manifest.concepts)]
    seen = np.flatnonzero(decision.likely(0) & is_present(detected, manifest.prior)).tolist()
    spans = find_spans(prediction.curves, detected, seen, manifest)

    def shown(k: int) -> ShownConcept:
        start, end = edges[list(spans.get(k, (0, -1)))].tolist()
        return ShownConcept(
            id=manifest.concepts[k].id,
            name=manifest.concepts[k].name,
            present=bool(decision.present[0, k]),
            probability=float(decision.probabilities[0, k]),
            attention=float(decision.attention[0, k]),
            contribution=float(decision.contributions[0, k]),
            start_s=round(start, 3),
            end_s=round(end, 3),
            # People leave things out, so their words cannot bear an absence out.
            checked=k in fixes or (manifest.is_checked(k) and bool(decision.present[0, k])),
        )

    probabilities = dict(zip(manifest.labels, softmax(decision.logits[0]).tolist(), strict=True))
    label = manifest.labels[decision.labels[0]]
    why_not = UNSUPPORTED if manifest.concepts else NO_CONCEPTS
    return replace(
        blank,
        warnings=blank.warnings if reasons or is_dead else [*blank.warnings, why_not],
        label=label,
        confidence=probabilities[label],
        probabilities=probabilities,
        logit=float(decision.logits.max()),
        base=float(decision.bases[0]),
        others=float(np.delete(decision.contributions[0], reasons).sum()),
        concepts=list(map(shown, reasons)),
    )


def is_beyond_calibration(novelty: Floats | float, manifest: Manifest) -> NDArray[np.bool_]:
    """Held-out clips say nothing of how often a claim holds in footage that is unlike them all."""
    return np.asarray(novelty > MAX_NOVELTY) & (manifest.calibration is not None)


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
        raise InputError("This model learned from labels alone, so it has no concepts to correct.")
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

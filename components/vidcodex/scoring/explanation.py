"""Put a decision about one clip into a record that a person can read."""

from dataclasses import dataclass, replace

from vidcodex.scoring.decision import Decisions, Floats, is_present, softmax
from vidcodex.scoring.manifest import Manifest
from vidcodex.scoring.records import Score, ShownConcept
from vidcodex.scoring.spans import time_span
from vidcodex.video.frames import Frames

UNSUPPORTED = "no concept supports this label"
UNFAMILIAR = "the clip looks unlike those of training"
FAR_LONGER = 2  # Times the longest clip of training.


@dataclass(frozen=True)
class Sighting:
    """What a model made of a clip, before it decided."""

    frames: Frames
    concepts: Floats  # [concepts], their probabilities
    beliefs: Floats  # [frames, concepts], after each frame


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


def warnings_about(frames: Frames, novelty: float, manifest: Manifest) -> list[str]:
    warnings = [UNFAMILIAR] if novelty > 1 else []
    longest_s = manifest.training.longest_clip_s
    if frames.duration_s > FAR_LONGER * longest_s:
        warnings.append(
            f"the clip lasts {frames.duration_s:.1f} s, far longer than any in training "
            f"({longest_s:.1f} s), so score it in windows"
        )
    return warnings


def fill_record(blank: Score, sighting: Sighting, decision: Decisions, manifest: Manifest) -> Score:
    """`decision` is about this clip alone. Its concepts differ from the sighting's if corrected."""
    reasons = decision.reasons(0)
    probabilities = dict(zip(manifest.labels, softmax(decision.logits[0]).tolist(), strict=True))
    label = manifest.labels[decision.labels[0]]
    return replace(
        blank,
        warnings=blank.warnings if reasons else [*blank.warnings, UNSUPPORTED],
        label=label,
        confidence=probabilities[label],
        probabilities=probabilities,
        logit=float(decision.logits.max()),
        base=float(decision.bases[0]),
        others=float(decision.contributions[~decision.shown].sum()),
        concepts=[_shown(k, sighting, decision, manifest) for k in reasons],
    )


def _shown(k: int, sighting: Sighting, decision: Decisions, manifest: Manifest) -> ShownConcept:
    concept, edges = manifest.concepts[k], sighting.frames.edges_s
    start, end = float(edges[0]), float(edges[-1])
    # An absence has no moment, and nor has a concept that only a correction put there.
    if (decision.present[0] & is_present(sighting.concepts, manifest.usual))[k]:
        surprise = sighting.concepts[k] - concept.usual
        start, end = time_span(sighting.beliefs[:, k], edges, surprise=surprise)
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

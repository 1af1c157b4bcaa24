"""reports/report.html: how accurate the model is, and how far its explanations hold.

Its pictures are of validation clips. Test clips stay unseen.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidcodex.errors import VideoError
from vidcodex.evaluation.metrics import Assessment, Truth, reliability
from vidcodex.evaluation.verdict import Situation, advise, describe_reasons, next_step
from vidcodex.params import SAMPLE
from vidcodex.reports.page import data_url, picture, spread, write_page
from vidcodex.reports.plots import plot_calibration, plot_concept_aucs, plot_confusion
from vidcodex.scoring.bundle import Bundle
from vidcodex.scoring.decision import Decisions, Floats, decide, softmax
from vidcodex.scoring.manifest import Manifest
from vidcodex.scoring.records import statement
from vidcodex.scoring.spans import find_spans
from vidcodex.utils.parallel import map_on_cores
from vidcodex.utils.progress import track
from vidcodex.utils.stats import paired_interval, wilson_interval
from vidcodex.video.frames import Clip, read_frames

MAX_MISTAKES, FRAMES_PER_MISTAKE = 8, 4
BEST_CLIPS = 2
MAX_PICTURED_CONCEPTS = 100
PICTURE_HEIGHT = 96
CONCEPTS_PER_LABEL = 5

Tally = tuple[int, bool, int]  # A concept, whether it was present, and in how many clips.


@dataclass(frozen=True)
class HeldOut:
    """The clips of a split, and what the model made of them."""

    clips: list[Clip]
    names: list[str]
    truth: Truth
    decisions: Decisions
    curves: Floats  # The localizer's.


@dataclass(frozen=True)
class Shot:
    """A clip, at the frame where a concept shows most."""

    clip: int
    frame: int
    probability: float


@dataclass(frozen=True)
class Gallery:
    mistakes: list[int]  # Clips, the surest first.
    shots: list[dict[str, list[Shot]]]  # For each concept: "best", "missed" and "false_alarm".
    strip: list[int]  # The frames that show a mistake.
    pictures: dict[tuple[int, int], str]  # By clip and frame. A clip that has gone has none.


def make_gallery(validation: HeldOut, manifest: Manifest) -> Gallery:
    decisions, sampling = validation.decisions, manifest.sampling
    wrong = np.flatnonzero(decisions.labels != validation.truth.labels)
    mistakes = _highest(wrong, softmax(decisions.logits).max(axis=1), MAX_MISTAKES)
    concepts = min(decisions.concepts.shape[1], MAX_PICTURED_CONCEPTS)
    shots = [_shots(validation, k, manifest) for k in range(concepts)]

    strip = spread(sampling.frames, FRAMES_PER_MISTAKE)
    wanted = {clip: set(strip) for clip in mistakes}
    for shot in (shot for kinds in shots for kind in kinds.values() for shot in kind):
        wanted.setdefault(shot.clip, set()).add(shot.frame)

    def take(clip: int) -> dict[tuple[int, int], str]:
        try:
            frames = read_frames(validation.clips[clip], sampling)
        except VideoError:
            return {}
        return {(clip, n): picture(frames, n, height=PICTURE_HEIGHT) for n in wanted[clip]}

    taken = track(map_on_cores(take, wanted), "Taking pictures", total=len(wanted))
    return Gallery(
        mistakes, shots, strip, {key: url for part in taken for key, url in part.items()}
    )


def _shots(validation: HeldOut, k: int, manifest: Manifest) -> dict[str, list[Shot]]:
    decisions, truth = validation.decisions, validation.truth
    scores, shown = decisions.probabilities[:, k], decisions.shown_present[:, k]

    def frame(clip: int) -> int:
        curves, present = validation.curves[clip], np.flatnonzero(decisions.likely(clip)).tolist()
        start, end = find_spans(curves, decisions.concepts[clip], [*present, k], manifest)[k]
        return (start + end - 1) // 2

    chosen = {
        "best": _highest(np.flatnonzero(shown & truth.borne_out[:, k]), scores, BEST_CLIPS),
        "missed": _highest(
            np.flatnonzero(truth.concepts[:, k] & ~decisions.present[:, k]), -scores, 1
        ),
        "false_alarm": _highest(
            np.flatnonzero(truth.known & shown & ~truth.borne_out[:, k]), scores, 1
        ),
    }
    return {
        kind: [Shot(n, frame(n), float(scores[n])) for n in clips] for kind, clips in chosen.items()
    }


def _highest(clips: NDArray[np.intp], scores: Floats, count: int) -> list[int]:
    return clips[np.argsort(-scores[clips], kind="stable")[:count]].tolist()


def write_plots(folder: Path, assessment: Assessment, bundle: Bundle) -> None:
    names = [concept.name for concept in bundle.manifest.concepts]
    plot_confusion(folder / "confusion.svg", assessment.confusion, bundle.labels)
    plot_concept_aucs(folder / "concept_auc.svg", assessment.concept_aucs, names)
    plot_calibration(
        folder / "calibration.svg", *reliability(assessment.decisions, assessment.truth.labels)
    )


def write_model_report(
    path: Path,
    assessment: Assessment,
    validation: HeldOut,
    bundle: Bundle,
    situation: Situation,
    *,
    plots: Path,
) -> None:
    names = [concept.name for concept in bundle.manifest.concepts]
    right, calibration = assessment.right, bundle.manifest.calibration
    judged = assessment.decisions.shown_present & assessment.truth.known[:, None]
    write_page(
        path,
        "model_report.html",
        model=bundle.hash,
        synthetic=situation.params.data.annotations == SAMPLE,
        labels=bundle.labels,
        names=names,
        metrics=assessment.metrics,
        intervals={name: wilson_interval(r.mean(), len(r)) for name, r in right.items()},
        leads={name: paired_interval(right["model"], r) for name, r in right.items()},
        verdict=describe_reasons(assessment.metrics),
        reliable=calibration.reliable if calibration else [True] * len(names),
        checked=list(map(bundle.manifest.is_checked, range(len(names)))),
        situation=situation,
        next_step=next_step(assessment.metrics, situation),
        shown=judged.sum(axis=0),
        borne_out=(judged & assessment.truth.borne_out).sum(axis=0),
        calibration=data_url((plots / "calibration.svg").read_bytes(), "image/svg+xml"),
        confusion=assessment.confusion,
        interval=wilson_interval,
        statement=statement,
        sides=_for_and_against(assessment) if names else [],
        aucs=[None if np.isnan(auc) else auc for auc in assessment.concept_aucs],
        validation=validation,
        confidence=softmax(validation.decisions.logits).max(axis=1),
        gallery=make_gallery(validation, bundle.manifest),
        advice=advise(assessment, situation),
    )


def _for_and_against(assessment: Assessment) -> list[tuple[list[Tally], list[Tally]]]:
    """For each label, tally its reasons, and those that lower its score where it nearly won."""
    decisions, count = assessment.decisions, len(assessment.classifier.prior)
    # Each concept alone, and then none.
    alone = decide(np.eye(count + 1, count, dtype=np.float32), assessment.classifier).logits
    sides = []
    for label, lowers in enumerate((alone[:-1] < alone[-1]).T):
        answered = decisions.labels == label
        came_second = decisions.logits.argsort(axis=1)[:, -2] == label
        lost = ((assessment.truth.labels == label) | came_second) & ~answered
        seen = decisions.shown_present
        reasons = {True: seen[answered], False: (decisions.shown & ~seen)[answered]}
        sides.append((_commonest(reasons), _commonest({True: seen[lost] & lowers})))
    return sides


def _commonest(shown: dict[bool, NDArray[np.bool_]]) -> list[Tally]:
    tallies = [
        (k, present, int(clips))
        for present, marks in shown.items()
        for k, clips in enumerate(marks.sum(axis=0))
        if clips
    ]
    return sorted(tallies, key=lambda tally: -tally[2])[:CONCEPTS_PER_LABEL]

"""reports/report.html: how accurate the model is, and how far its explanations hold."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidcodex.evaluation.advice import advise
from vidcodex.evaluation.metrics import Assessment, reliability
from vidcodex.evaluation.verdict import check_explanations, overall
from vidcodex.reports.gallery import HeldOut, make_gallery
from vidcodex.reports.page import data_url, write_page
from vidcodex.reports.plots import plot_calibration, plot_concept_aucs, plot_confusion
from vidcodex.scoring.bundle import Bundle
from vidcodex.scoring.decision import decide, softmax
from vidcodex.scoring.records import statement
from vidcodex.utils.stats import paired_interval, wilson_interval

CONCEPTS_PER_LABEL = 5

Tally = tuple[int, bool, int]  # A concept, whether it was present, and in how many clips.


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
    *,
    plots: Path,
    synthetic: bool,
) -> None:
    names = [concept.name for concept in bundle.manifest.concepts]
    right = assessment.right
    write_page(
        path,
        "model_report.html",
        model=bundle.hash,
        synthetic=synthetic,
        labels=bundle.labels,
        names=names,
        metrics=assessment.metrics,
        intervals={name: wilson_interval(r.mean(), len(r)) for name, r in right.items()},
        leads={name: paired_interval(right["model"], r) for name, r in right.items()},
        checks=check_explanations(assessment.metrics),
        verdict=overall(assessment.metrics),
        calibration=data_url((plots / "calibration.svg").read_bytes(), "image/svg+xml"),
        confusion=assessment.confusion,
        interval=wilson_interval,
        statement=statement,
        sides=_for_and_against(assessment) if names else [],
        aucs=[None if np.isnan(auc) else auc for auc in assessment.concept_aucs],
        mentioned=assessment.truth.concepts.sum(axis=0),
        validation=validation,
        confidence=softmax(validation.decisions.logits).max(axis=1),
        gallery=make_gallery(validation, bundle.manifest.sampling),
        advice=advise(assessment, bundle.labels, names),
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

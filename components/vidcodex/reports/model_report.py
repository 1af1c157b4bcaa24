"""reports/report.html: how accurate the model is, and how far its explanations hold."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidcodex.evaluation.advice import advise
from vidcodex.evaluation.assessment import Assessment
from vidcodex.evaluation.measures import reliability
from vidcodex.evaluation.verdict import check_explanations, overall
from vidcodex.reports.gallery import Validation, make_gallery
from vidcodex.reports.page import write_page
from vidcodex.reports.pictures import data_url
from vidcodex.reports.plots import plot_calibration, plot_concept_aucs, plot_confusion
from vidcodex.scoring.bundle import Bundle
from vidcodex.scoring.decision import softmax
from vidcodex.stats import paired_interval, wilson_interval

CONCEPTS_PER_LABEL = 5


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
    validation: Validation,
    bundle: Bundle,
    *,
    plots: Path,
    synthetic: bool,
) -> None:
    names = [concept.name for concept in bundle.manifest.concepts]
    right = assessment.right
    checks = check_explanations(assessment.metrics)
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
        checks=checks,
        verdict=overall(checks),
        calibration=data_url((plots / "calibration.svg").read_bytes(), "image/svg+xml"),
        confusion=assessment.confusion,
        sides=[_for_and_against(assessment, label) for label in range(len(bundle.labels))],
        aucs=[None if np.isnan(auc) else auc for auc in assessment.concept_aucs],
        mentioned=assessment.truth.concepts.sum(axis=0),
        validation=validation,
        confidence=softmax(validation.decisions.logits).max(axis=1),
        gallery=make_gallery(validation, bundle.manifest.sampling),
        advice=advise(assessment, bundle.labels, names),
    )


def _for_and_against(assessment: Assessment, label: int) -> dict[str, list[tuple[int, bool, int]]]:
    """List concept, presence and clips: of the label's reasons, and those that beat it."""
    decisions = assessment.decisions
    answered = decisions.labels == label

    def commonest(clips: NDArray[np.bool_]) -> list[tuple[int, bool, int]]:
        counts = [
            (k, present, int(count))
            for present in (True, False)
            for k, count in enumerate(
                (decisions.shown & (decisions.present == present))[clips].sum(0)
            )
            if count
        ]
        return sorted(counts, key=lambda entry: -entry[2])[:CONCEPTS_PER_LABEL]

    came_second = decisions.logits.argsort(axis=1)[:, -2] == label
    lost = ((assessment.truth.labels == label) | came_second) & ~answered
    return {"for": commonest(answered), "against": commonest(lost)}

"""reports/report.html: how accurate the model is, and how far its explanations hold."""

from pathlib import Path
from typing import Any

import numpy as np

from vidcodex.evaluation.measures import Truth, concept_aucs, confusion, wilson_interval
from vidcodex.reports.page import write_page
from vidcodex.scoring.bundle import Bundle
from vidcodex.scoring.decision import Decisions

REASONS_PER_LABEL = 5


def write_model_report(
    path: Path,
    metrics: dict[str, Any],
    bundle: Bundle,
    decisions: Decisions,
    truth: Truth,
    *,
    synthetic: bool,
) -> None:
    names = [concept.name for concept in bundle.manifest.concepts]
    reasons = {}
    for number, label in enumerate(bundle.labels):
        counts = decisions.shown[decisions.labels == number].sum(axis=0)
        commonest = np.argsort(-counts, kind="stable")[:REASONS_PER_LABEL]
        reasons[label] = [(names[k], counts[k]) for k in commonest if counts[k]]
    aucs = [None if np.isnan(auc) else auc for auc in concept_aucs(decisions.concepts, truth)]
    write_page(
        path,
        "model_report.html",
        metrics=metrics,
        interval=lambda accuracy: wilson_interval(accuracy, len(truth.labels)),
        labels=bundle.labels,
        confusion=confusion(decisions.labels, truth.labels, len(bundle.labels)).tolist(),
        reasons=reasons,
        concepts=zip(bundle.manifest.concepts, decisions.shown.sum(axis=0), aucs, strict=True),
        model=bundle.hash,
        synthetic=synthetic,
    )

"""Measure the exported bundle and its baselines on the test split, and write the report."""

import numpy as np
from numpy.typing import NDArray

from vidcodex.concepts.vocabulary import Vocabulary
from vidcodex.data.footage import clips_at
from vidcodex.data.split import concepts_known, label_numbers, split_rows
from vidcodex.errors import InputError
from vidcodex.evaluation.metrics import Assessment, Truth
from vidcodex.features.shards import FeatureShards
from vidcodex.params import SAMPLE, Params
from vidcodex.pipeline.layout import Layout
from vidcodex.pipeline.prepare import labelled_clips
from vidcodex.reports.model_report import HeldOut, write_model_report, write_plots
from vidcodex.scoring.bundle import Bundle
from vidcodex.scoring.decision import Decisions, decide
from vidcodex.utils.files import write_json


def evaluate(layout: Layout, params: Params) -> None:
    bundle, features = Bundle(layout.model), FeatureShards(layout.features)
    clips, matrix = labelled_clips(layout), Vocabulary.load(layout.concepts).matrix

    answers: set[int] = set()  # The bundle's own, where validation has each fold's model.

    def look_at(rows: NDArray[np.intp], decisions: Decisions | None = None) -> HeldOut:
        part = clips.iloc[rows]
        labels = label_numbers(part["label"], bundle.labels)
        detected = zip(*map(bundle.detect_concepts, features.batches(rows)), strict=True)
        concepts, beliefs = map(np.concatenate, detected)
        answers.update((own := decide(concepts, bundle.classifier)).labels)
        return HeldOut(
            clips_at(part, layout.videos(params.data)),
            list(part["video"]),
            Truth(labels, matrix[rows], concepts_known(clips)[rows]),
            decisions or own,
            beliefs,
        )

    test, out_of_fold = (
        look_at(split_rows(clips, "test", features.readable)),
        dict(np.load(layout.validation)),
    )
    validation = look_at(out_of_fold.pop("rows"), Decisions(**out_of_fold))
    truth = test.truth
    with np.load(layout.concept_baselines) as baselines:
        assessment = Assessment(
            truth,
            bundle.classifier,
            test.decisions,
            # Validation may favour a weaker kind. The model faces the strongest.
            black_box=max(
                np.load(layout.black_boxes), key=lambda p: (p.argmax(1) == truth.labels).sum()
            ),
            shuffled_concepts=baselines["shuffled"],
            majority_label=bundle.labels.index(clips["label"][clips["split"] == "train"].mode()[0]),
            rates=baselines["rates"],
        )
    write_json(layout.metrics, assessment.metrics)
    write_plots(layout.plots, assessment, bundle)

    synthetic = params.data.annotations == SAMPLE
    write_model_report(
        layout.report, assessment, validation, bundle, plots=layout.plots, synthetic=synthetic
    )

    if len(answers) == 1:
        counts = clips["label"][clips["split"] == "train"].value_counts()
        raise InputError(
            f"The model answers '{bundle.labels[answers.pop()]}' for every validation and test "
            f"clip, so it is not registered. {layout.report} has the details.\n"
            f"The rarest label, '{counts.idxmin()}', has {counts.min()} training clips. Add "
            "explained clips of it, and make sure that the frames show what decides, with "
            "`vidcodex check --preview preview.html`."
        )

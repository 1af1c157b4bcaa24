"""Measure the exported bundle and its controls on the test split, and write the report."""

import numpy as np
import pandas as pd

from vidcodex.concepts.vocabulary import Vocabulary
from vidcodex.dataset.footage import clips_at
from vidcodex.dataset.split import concepts_known, label_numbers, split_rows
from vidcodex.errors import InputError
from vidcodex.evaluation.assessment import Assessment
from vidcodex.evaluation.measures import Truth
from vidcodex.files import write_json
from vidcodex.params import SAMPLE, Params
from vidcodex.reports.gallery import HeldOut
from vidcodex.reports.model_report import write_model_report, write_plots
from vidcodex.scoring.bundle import Bundle
from vidcodex.scoring.decision import decide
from vidcodex.stages.layout import Layout
from vidcodex.video.shards import FeatureShards


def run(layout: Layout, params: Params) -> None:
    bundle, features = Bundle(layout.model), FeatureShards(layout.features)
    clips = pd.read_parquet(layout.clips).fillna(pd.read_parquet(layout.test_labels))
    matrix = Vocabulary.load(layout.concepts).matrix

    def look_at(split: str) -> HeldOut:
        part = clips.iloc[rows := split_rows(clips, split, features.readable)]
        labels = label_numbers(part["label"], bundle.labels)
        detected = zip(*map(bundle.detect_concepts, features.batches(rows)), strict=True)
        concepts, beliefs = map(np.concatenate, detected)
        return HeldOut(
            clips_at(part, layout.videos(params.data)),
            list(part["video"]),
            Truth(labels, matrix[rows], concepts_known(clips)[rows]),
            decide(concepts, bundle.classifier),
            beliefs,
        )

    test, validation = look_at("test"), look_at("val")
    truth = test.truth
    with np.load(layout.controls) as controls:
        assessment = Assessment(
            truth,
            bundle.classifier,
            test.decisions,
            # A small validation split may favour the weaker kind. The model faces the stronger.
            black_box=max(
                controls["black_boxes"], key=lambda p: (p.argmax(1) == truth.labels).sum()
            ),
            shuffled_concepts=controls["shuffled_concepts"],
            majority_label=bundle.labels.index(clips["label"][clips["split"] == "train"].mode()[0]),
            rates=controls["concept_rates"],
        )
    write_json(layout.metrics, assessment.metrics)
    write_plots(layout.plots, assessment, bundle)

    synthetic = params.data.annotations == SAMPLE
    write_model_report(
        layout.report, assessment, validation, bundle, plots=layout.plots, synthetic=synthetic
    )

    if len(answers := {*test.decisions.labels, *validation.decisions.labels}) == 1:
        counts = clips["label"][clips["split"] == "train"].value_counts()
        raise InputError(
            f"The model answers '{bundle.labels[answers.pop()]}' for every validation and test "
            f"clip, so it is not registered. {layout.report} has the details.\n"
            f"The rarest label, '{counts.idxmin()}', has {counts.min()} training clips. Add "
            "explained clips of it, and make sure that the frames show what decides, with "
            "`vidcodex check --preview preview.html`."
        )

"""Measure the exported bundle and its controls on the test split, and write the report."""

import numpy as np
import pandas as pd

from vidcodex.concepts.vocabulary import Vocabulary
from vidcodex.dataset.footage import clips_at
from vidcodex.dataset.split import label_numbers, split_rows
from vidcodex.evaluation.assessment import Assessment
from vidcodex.evaluation.measures import Truth
from vidcodex.files import write_json
from vidcodex.params import SAMPLE, Params
from vidcodex.reports.gallery import Validation
from vidcodex.reports.model_report import write_model_report, write_plots
from vidcodex.scoring.bundle import Bundle
from vidcodex.scoring.decision import Decisions, Floats, decide
from vidcodex.stages.layout import Layout
from vidcodex.video.shards import FeatureShards


def run(layout: Layout, params: Params) -> None:
    bundle, features = Bundle(layout.model), FeatureShards(layout.features)
    clips = pd.read_parquet(layout.clips).fillna(pd.read_parquet(layout.test_labels))
    matrix = Vocabulary.load(layout.concepts).matrix

    def look_at(split: str) -> tuple[pd.DataFrame, Truth, Decisions, Floats]:
        part = clips.iloc[rows := split_rows(clips, split, features.readable)]
        labels = label_numbers(part["label"], bundle.labels)
        detected = zip(*map(bundle.detect_concepts, features.batches(rows)), strict=True)
        concepts, beliefs = map(np.concatenate, detected)
        truth = Truth(labels, matrix[rows], part["explained"].to_numpy())
        return part, truth, decide(concepts, bundle.classifier), beliefs

    _, truth, decisions, _ = look_at("test")
    with np.load(layout.controls) as controls:
        assessment = Assessment(
            truth,
            bundle.classifier,
            decisions,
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

    part, *seen = look_at("val")
    validation = Validation(clips_at(part, layout.videos(params.data)), list(part["video"]), *seen)  # type: ignore[arg-type]
    synthetic = params.data.annotations == SAMPLE
    write_model_report(
        layout.report, assessment, validation, bundle, plots=layout.plots, synthetic=synthetic
    )

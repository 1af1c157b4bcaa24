"""Measure the exported bundle and its controls on the test split, and write the report."""

import numpy as np
import pandas as pd

from vidcodex.concepts.vocabulary import Vocabulary
from vidcodex.dataset.split import label_numbers, split_rows
from vidcodex.evaluation import measures
from vidcodex.files import write_json
from vidcodex.params import SAMPLE, Params
from vidcodex.reports.model_report import write_model_report
from vidcodex.scoring.bundle import Bundle
from vidcodex.scoring.decision import decide
from vidcodex.stages.layout import Layout
from vidcodex.video.shards import FeatureShards

FORMAT = 1


def run(layout: Layout, params: Params) -> None:
    bundle, features = Bundle(layout.model), FeatureShards(layout.features)
    clips, vocabulary = pd.read_parquet(layout.clips), Vocabulary.load(layout.concepts)
    rows = split_rows(clips, "test", features.readable)
    labels = label_numbers(pd.read_parquet(layout.test_labels)["label"][rows], bundle.labels)
    truth = measures.Truth(labels, vocabulary.matrix[rows], clips["explained"].to_numpy()[rows])

    concepts = [bundle.detect_concepts(batch)[0] for batch in features.batches(rows)]
    decisions = decide(np.concatenate(concepts), bundle.classifier)
    commonest = clips["label"][clips["split"] == "train"].mode()[0]
    majority = np.full_like(labels, bundle.labels.index(commonest))
    with np.load(layout.controls) as controls:
        # A small validation split may favour the weaker kind, so the model must face the stronger.
        black_box = max(controls["black_boxes"], key=lambda p: (p.argmax(axis=1) == labels).mean())
        rates = controls["concept_rates"]
        shuffled, shown_counts = controls["shuffled_concepts"], decisions.shown.sum(axis=1)
    metrics = {
        "format": FORMAT,
        "concepts": len(vocabulary.concepts),
        "test_clips": len(rows),
        "model": measures.measure_model(decisions, bundle.classifier, truth),
        "black_box": measures.measure_labels(black_box.argmax(axis=1), labels),
        "label_only": measures.measure_label_only(black_box, rates, shown_counts, truth),
        "shuffled_concepts": measures.measure_labels(shuffled, labels),
        "majority_label": measures.measure_labels(majority, labels),
    }
    write_json(layout.metrics, metrics)
    synthetic = params.data.annotations == SAMPLE
    write_model_report(layout.report, metrics, bundle, decisions, truth, synthetic=synthetic)

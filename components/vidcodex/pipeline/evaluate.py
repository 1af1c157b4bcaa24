"""Measure the exported bundle and its baselines on the test split, and write the report."""

import numpy as np
from numpy.typing import NDArray

from vidcodex.concepts.vocabulary import Vocabulary
from vidcodex.data.footage import clips_at
from vidcodex.data.split import (
    can_judge_reasons,
    concepts_known,
    has_few_explanations,
    label_numbers,
    split_rows,
)
from vidcodex.data.suggestions import suggest, write_suggestions
from vidcodex.errors import InputError
from vidcodex.evaluation.metrics import Assessment, Truth, label_only_reasons
from vidcodex.evaluation.verdict import Situation, next_step
from vidcodex.features.shards import FeatureShards
from vidcodex.params import Params, Recipe
from vidcodex.pipeline.concepts import read_testimony
from vidcodex.pipeline.layout import Layout
from vidcodex.pipeline.prepare import labelled_clips
from vidcodex.reports.model_report import HeldOut, write_model_report, write_plots
from vidcodex.reports.standing import stamp
from vidcodex.scoring.bundle import Bundle
from vidcodex.scoring.decision import Decisions
from vidcodex.utils.files import read_json, write_json, write_text


def evaluate(layout: Layout, params: Params) -> None:
    bundle, features = Bundle(layout.model), FeatureShards(layout.features)
    clips, vocabulary = labelled_clips(layout), Vocabulary.load(layout.concepts)
    names, testimony = [c.name for c in bundle.manifest.concepts], read_testimony(layout, params)

    known = can_judge_reasons(clips, described=vocabulary.described_labels)
    answers: set[int] = set()  # The bundle's own, where validation has each fold's model.

    def look_at(rows: NDArray[np.intp], out_of_fold: Decisions | None = None) -> HeldOut:
        part, (own, curves) = clips.iloc[rows], bundle.decide(features.batches(rows))
        answers.update(own.labels)
        decisions = out_of_fold or own
        claims = decisions.shown_present
        if not out_of_fold:
            claims = claims | label_only_reasons(decisions, bundle.classifier.rates)
        truth = Truth(
            label_numbers(part["label"], bundle.labels),
            vocabulary.matrix[rows],
            known[rows],
            testimony.bears_out(rows, claims, names),
            part["explained"].to_numpy(),
        )
        videos = layout.videos(params.data)
        return HeldOut(clips_at(part, videos), list(part["video"]), truth, decisions, curves)

    test, stored = (
        look_at(split_rows(clips, "test", features.readable)),
        dict(np.load(layout.validation)),
    )
    validation, truth = look_at(stored.pop("rows"), Decisions(**stored)), test.truth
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
            rates=baselines["rates"],
        )
    write_json(layout.metrics, assessment.metrics)
    write_plots(layout.plots, assessment, bundle)

    situation = Situation(
        bundle.labels,
        params.updated(Recipe.checked(read_json(layout.recipe)).flat()),
        repeats_label=vocabulary.repeats_label,
        unexplained=int(((clips["split"] == "train") & ~concepts_known(clips)).sum()),
        clip_s=bundle.manifest.training.longest_clip_s,
        has_few_explanations=has_few_explanations(clips),
        has_text_tower=bool(features.streams.embedding),
        is_described=bool(vocabulary.described_labels),
        not_borne_out=[
            (concept.name, label)
            for concept, rates in zip(vocabulary.concepts, assessment.rates.T, strict=True)
            for label in concept.describes
            if not rates[bundle.labels.index(label)]
        ],
    )
    write_text(layout.next_step, next_step(assessment.metrics, situation))
    write_suggestions(layout.explain_next, suggest(clips[features.readable], seed=params.seed))
    write_model_report(
        layout.findings, assessment, validation, bundle, situation, plots=layout.plots
    )
    page = layout.findings.read_text(encoding="utf-8")
    if len(answers) == 1:
        why = "It gives every clip the same label, so it was not registered."
        page = stamp(page, headline="This model was rejected.", detail=why)
    write_text(layout.report, page)

    if len(answers) == 1:
        counts = clips["label"][clips["split"] == "train"].value_counts()
        raise InputError(
            f"The model answers '{bundle.labels[answers.pop()]}' for every validation and test "
            f"clip, so it is not registered. {layout.report} has the details.\n"
            f"The rarest label, '{counts.idxmin()}', has {counts.min()} training clips. Add "
            "explained clips of it, and make sure that the frames show what decides, with "
            "`vidcodex check --preview preview.html`."
        )

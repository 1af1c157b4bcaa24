"""Judge a model of the sample by what truly happens in its clips."""

import difflib
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import vidcodex
from vidcodex.data.sample.plays import WORDINGS
from vidcodex.features.shards import FeatureShards
from vidcodex.scoring.decision import Classifier, Floats
from vidcodex.scoring.records import Score

MAX_CORRECTIONS = 3
BY_DIRECTION = ("steal", "retreat")

Events = dict[str, tuple[float, float]]


def judge_model(
    project: vidcodex.Project, sample: Path, *, split: str = "test"
) -> dict[str, float]:
    bundle, clips = vidcodex.load_model(project.layout.model), pd.read_parquet(project.layout.clips)
    videos = clips["video"][clips["split"] == split]
    table = pd.read_csv(sample / "events.csv").set_index("video")
    labels = table["label"].groupby("video").first()[videos].to_numpy()
    events = [{r.event: (r.start_s, r.end_s) for r in table.loc[[v]].itertuples()} for v in videos]
    scores = bundle.score(sample / video for video in videos)
    right = np.array([score.label for score in scores]) == labels

    batches = FeatureShards(project.layout.features).batches(videos.index.to_numpy())
    detected = np.concatenate([bundle.detect_concepts(batch)[0] for batch in batches])
    truth = np.array(
        [[meaning(c.name) in held for c in bundle.manifest.concepts] for held in events]
    )
    mistakes = [
        (detected[n], truth[n], bundle.labels.index(labels[n]), bundle.classifier)
        for n in np.flatnonzero(~right)
    ]
    return {
        "accuracy": right.mean(),
        "accuracy on steal and retreat": right[np.isin(labels, BY_DIRECTION)].mean(),
        **judge_reasons(scores, events),
        "mistakes": len(mistakes),
        "mended by the best corrections": pd.Series([_mend_best(*m) for m in mistakes]).mean(),
        "mended by correcting the worst errors": pd.Series(
            [_mend_worst(*m) for m in mistakes]
        ).mean(),
    }


def meaning(name: str) -> str:
    """Give the event that a concept's name is a wording of."""
    known = {
        wording.format(ball=ball, batter="batter"): event
        for event, wordings in WORDINGS.items()
        for wording in wordings
        for ball in ("ball", "pitch")
    }
    return known[difflib.get_close_matches(name, known, n=1, cutoff=0)[0]]


def judge_reasons(scores: list[Score], events: list[Events]) -> dict[str, float]:
    shown = [
        (concept, held.get(meaning(concept.name)))
        for score, held in zip(scores, events, strict=True)
        for concept in score.concepts
    ]
    timed = [(c.start_s, c.end_s, *span) for c, span in shown if c.present and span]
    start, end, true_start, true_end = np.array(timed).T
    middle, overlap = (start + end) / 2, np.minimum(end, true_end) - np.maximum(start, true_start)
    return {
        "shown concepts that are true": float(np.mean([c.present == bool(s) for c, s in shown])),
        "spans centred in the true one": ((true_start <= middle) & (middle <= true_end)).mean(),
        "overlap with the true span (IoU)": (
            overlap.clip(min=0) / (end - start + true_end - true_start - overlap.clip(min=0))
        ).mean(),
        "clips with a reason": float(np.mean([bool(score.concepts) for score in scores])),
        "share of the true span covered": (overlap.clip(min=0) / (true_end - true_start)).mean(),
    }


def _mend_best(concepts: Floats, truth: NDArray[np.bool_], label: int, model: Classifier) -> bool:
    """Make, one at a time, the true correction that helps the true label most."""
    for _ in range(MAX_CORRECTIONS):
        tries = np.where(np.eye(len(concepts), dtype=bool), truth, concepts)
        logits = model.run(tries)[0]
        leads = logits[:, label] - np.delete(logits, label, axis=1).max(axis=1)
        if leads.max() > 0:
            return True
        concepts = tries[leads.argmax()]
    return False


def _mend_worst(concepts: Floats, truth: NDArray[np.bool_], label: int, model: Classifier) -> bool:
    """Without regard to the label, correct the three concepts that are furthest from the truth."""
    worst = np.abs(concepts - truth).argsort()[-MAX_CORRECTIONS:]
    corrected = np.where(np.isin(np.arange(len(concepts)), worst), truth, concepts)
    return model.run(corrected[None])[0].argmax() == label

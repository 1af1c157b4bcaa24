"""What the owner of a model could do next."""

import numpy as np

from vidcodex.evaluation.metrics import Assessment
from vidcodex.evaluation.verdict import check_explanations
from vidcodex.utils.stats import paired_interval, wilson_interval

WIDE_INTERVAL = 0.15
LOW_RECALL, LOW_AUC, GOOD_ACCURACY = 0.5, 0.65, 0.9
MIN_CLIPS = 5  # Fewer are no ground for advice.
MAX_NAMED = 5


def advise(assessment: Assessment, labels: list[str], concepts: list[str]) -> list[str]:
    failed = [c.remedy for c in check_explanations(assessment.metrics) if c.outcome == "no"]
    advice = [*failed, *_on_accuracy(assessment), *_on_labels(assessment, labels)]
    judged = assessment.truth.concepts.sum(axis=0)[: len(concepts)] >= MIN_CLIPS
    if unseen := [
        concepts[k] for k in np.flatnonzero(judged & (assessment.concept_aucs < LOW_AUC))
    ]:
        advice.append(
            f"It can hardly see {_listed(unseen)}. Drop them in curation.yaml, or add clips."
        )
    return advice or ["Nothing stands out. Try it on new clips with vidcodex explain."]


def _on_accuracy(assessment: Assessment) -> list[str]:
    right = assessment.right
    accuracy, clips = right["model"].mean(), len(right["model"])
    low, high = wilson_interval(accuracy, clips)
    cases = {
        f"{clips} test clips are too few to be sure of any figure here. Label more clips.": (
            high - low > WIDE_INTERVAL
        ),
        "It is not clearly better than always answering the commonest label. Check that the frames "
        "show what decides the label, and add clips of the rarer labels.": (
            paired_interval(right["model"], right["majority_label"])[0] <= 0
        ),
        "The black box sees something that the concepts miss. Look at the worst mistakes, and "
        "explain more clips like them.": paired_interval(right["model"], right["black_box"])[1] < 0,
        "The black box errs often too, so the features or the labels set the limit. Try a stronger "
        "video.backbone, more video.frames, or a video.crop.": (
            max(accuracy, right["black_box"].mean()) < GOOD_ACCURACY
        ),
    }
    return [text for text, applies in cases.items() if applies]


def _on_labels(assessment: Assessment, labels: list[str]) -> list[str]:
    counts, advice = assessment.confusion, []
    clips = counts.sum(axis=1)
    if missed := [labels[n] for n in np.flatnonzero(counts.diagonal() < LOW_RECALL * clips)]:
        advice.append(f"It misses most clips of {_listed(missed)}. Add explained clips of those.")
    if untested := [labels[n] for n in np.flatnonzero(clips == 0)]:
        advice.append(f"No test clip is labelled {_listed(untested)}. Add some, to measure them.")
    if bare := [labels[n] for n in np.flatnonzero(~assessment.rates.any(axis=1))]:
        advice.append(
            f"No concept describes {_listed(bare)}, so only absences can. Explain its clips."
        )
    mix_ups = np.triu(counts + counts.T, k=1)
    if mix_ups.max() >= MIN_CLIPS:
        first, second = np.unravel_index(mix_ups.argmax(), mix_ups.shape)
        advice.append(
            f"It mixes up “{labels[first]}” and “{labels[second]}” most: {mix_ups.max()} clips. "
            "Ask annotators what tells them apart, or make them one label."
        )
    return advice


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - MAX_NAMED} more" if len(names) > MAX_NAMED else ""
    return ", ".join(f"“{name}”" for name in names[:MAX_NAMED]) + more

"""How often a model's reasons are right, and what to do next, in words that need no ML."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vidcodex.concepts.vocabulary import MOSTLY, repetition_advice
from vidcodex.evaluation.metrics import MIN_JUDGED_CLIPS, Assessment
from vidcodex.params import Params, VideoParams
from vidcodex.utils.stats import paired_interval, wilson_interval

WIDE_INTERVAL = 0.15
MAX_COST_OF_REASONS = 0.2  # In accuracy. Beyond it, the explanations are at fault.
LOW_RECALL, GOOD_ACCURACY, FEW_WITH_REASONS = 0.5, 0.9, 0.5
MAX_KEPT_WHEN_SHUFFLED = 0.5  # Of the lead over the commonest label.
MAX_SAMPLE_GAP_S = 0.5
MIN_CLIPS = 5  # Fewer are no ground for advice.
MAX_NAMED = 5
DEFAULT = VideoParams().backbone
EXPLAIN_NEXT = "reports/explain_next.csv"


def describe_reasons(metrics: dict[str, Any]) -> str:
    """Give the verdict on a model's reasons, with the figures that it rests on."""
    if not metrics["concepts"]:
        return "It has no reasons yet: it learned from labels alone."
    reasons, explained = metrics["reasons"], metrics["model"]["explained"]
    if not explained:
        return "It has no reason that it can stand behind, for any test clip."
    share = f"It gives a reason for {explained:.0%} of the test clips."
    if not (clips := reasons["clips"]):
        return f"Nobody has checked its reasons. {share}"
    figures = (
        f"people’s own words bear out {reasons['precision']:.0%} of them "
        f"(likely {reasons['low']:.0%} to {reasons['high']:.0%}, from {clips} "
        f"clip{'s' * (clips > 1)})"
    )
    openings = {
        "good": "Its reasons are good",
        "poor": "Its reasons are poor",
        "unknown": "It is not yet known whether its reasons are good",
    }
    return f"{openings[reasons['verdict']]}: {figures}. {share}"


@dataclass(frozen=True)
class Situation:
    """What advice must know of a project, so as to suggest only what would change something."""

    labels: list[str]
    params: Params  # With the search's choice.
    repeats_label: float  # The share of explanations that say little else.
    unexplained: int  # Training clips.
    clip_s: float  # The longest of those.
    has_few_explanations: bool = False
    has_text_tower: bool = True
    is_described: bool = False
    not_borne_out: Sequence[tuple[str, str]] = ()  # Descriptions, each with its label.


def next_step(metrics: dict[str, Any], situation: Situation) -> str:
    """Say what the next step would give, from labels to descriptions to explanations."""
    if not situation.has_few_explanations or situation.params.train.bottleneck == "none":
        return ""
    explain = (
        f"explain the clips that {EXPLAIN_NEXT} lists, and put those rows with your annotations"
    )
    if metrics["concepts"]:
        return f"To measure its reasons, withhold weak ones and gain new ones, {explain}."
    if situation.is_described:
        return f"The clips bear out none of the descriptions. Describe other things, or {explain}."
    describe = (
        "For reasons, list under “describe” in curation.yaml a few things that one would see for "
        "each label, and run again."
    )
    return describe + f" That needs {DEFAULT} as video.backbone." * (not situation.has_text_tower)


def advise(assessment: Assessment, situation: Situation) -> list[str]:
    """List what to do next, with what matters most first."""
    kinds = (_on_failures, _on_reasons, _on_accuracy, _on_labels)
    advice = [line for kind in kinds for line in kind(assessment, situation)]
    return advice or ["Nothing stands out. Try it on new clips with vidcodex explain."]


def _on_failures(assessment: Assessment, situation: Situation) -> Iterator[str]:
    right, counts = assessment.right, assessment.confusion
    low, high = wilson_interval(right["model"].mean(), clips := len(right["model"]))
    if clips < MIN_JUDGED_CLIPS:
        yield f"Label more clips: {clips} test clips are too few to be sure of any figure here."
    is_far_behind = paired_interval(right["model"], right["black_box"])[1] < -MAX_COST_OF_REASONS
    if is_far_behind and assessment.metrics["concepts"]:
        remedy = (
            "Describe each label in curation.yaml, by more things that one would see."
            if situation.has_few_explanations
            else "Check that each explanation is in its own clip’s row, and tells what is seen."
        )
        yield f"{remedy} A model that gives no reasons gets {right['black_box'].mean():.0%} right."
    if paired_interval(right["model"], right["majority_label"])[0] <= 0:
        yield (
            "Check that the frames show what decides the label, with vidcodex check --preview "
            "preview.html. It is not clearly better than always giving the commonest label."
        )
    is_missed = counts.diagonal() < LOW_RECALL * counts.sum(axis=1)
    if missed := [situation.labels[n] for n in np.flatnonzero(is_missed)]:
        kind = "clips" if situation.has_few_explanations else "explained clips"
        yield f"Add {kind} of {_listed(missed)}, most of which it misses."
    if clips >= MIN_JUDGED_CLIPS and high - low > WIDE_INTERVAL:
        yield f"Label more clips: with {clips} test clips, the figures here are rough."


def _on_reasons(assessment: Assessment, situation: Situation) -> Iterator[str]:
    metrics, params = assessment.metrics, situation.params
    if step := next_step(metrics, situation):
        yield step
    if not metrics["concepts"]:
        return
    if situation.not_borne_out:
        texts = _listed(list(dict.fromkeys(text for text, _ in situation.not_borne_out)))
        yield f"Reword or remove the descriptions that the clips do not bear out: {texts}."
    verdict, truth = metrics["reasons"]["verdict"], assessment.truth
    if (count := truth.explained.sum()) < MIN_JUDGED_CLIPS and not (truth.known.all() or step):
        yield (
            f"Explain more test clips, so that its reasons can be checked. Only {count} are, and "
            f"{EXPLAIN_NEXT} lists others."
        )
    could_be_explained = truth.explained | ~truth.known
    with_reasons = assessment.decisions.shown.any(axis=1)[could_be_explained]
    if verdict == "poor" and params.concepts.method == "paper":
        yield "Set concepts.method to vidcodex, which withholds reasons that are likely wrong."
    elif not step and (
        verdict == "poor" or with_reasons.sum() < FEW_WITH_REASONS * len(with_reasons)
    ):
        yield (
            f"Explain the {situation.unexplained} training clips that have no explanation."
            if situation.unexplained >= MIN_CLIPS
            else "Check that each explanation tells what can be seen in its own clip, and add a "
            "second person’s. It can stand behind only what people say of most such clips."
        )
    if situation.repeats_label > MOSTLY:
        yield repetition_advice(situation.repeats_label)
    own, shuffled, floor = (
        metrics[name]["accuracy"] for name in ("model", "shuffled_concepts", "majority_label")
    )
    leaks = shuffled - floor > MAX_KEPT_WHEN_SHUFFLED * (own - floor) > 0
    if leaks and params.train.classifier != "evidence":
        yield (
            f"Set train.classifier to evidence. Taught other clips’ concepts, this model still "
            f"gets {shuffled:.0%} right, so it does not decide by what its concepts mean."
        )


def _on_accuracy(assessment: Assessment, situation: Situation) -> Iterator[str]:
    right, video = assessment.right, situation.params.video
    if (
        assessment.metrics["concepts"]
        and paired_interval(right["model"], right["black_box"])[1] < 0
    ):
        yield (
            "Look at its worst mistakes, and explain more clips like them. A model that gives no "
            "reasons does better, so the explanations miss something."
        )
    if max(right["model"].mean(), right["black_box"].mean()) >= GOOD_ACCURACY:
        return
    if video.backbone != DEFAULT:
        yield f"Try {DEFAULT} as video.backbone, which sees actions better than most."
    if (gap := situation.clip_s / video.frames) > MAX_SAMPLE_GAP_S:
        yield f"If what decides is brief, raise video.frames: they are up to {gap:.1f} s apart."
    yield "Look at its worst mistakes for wrong labels, and add clips like the others."


def _on_labels(assessment: Assessment, situation: Situation) -> Iterator[str]:
    counts, labels = assessment.confusion, situation.labels
    if untested := [labels[n] for n in np.flatnonzero(counts.sum(axis=1) == 0)]:
        yield f"Add test clips of {_listed(untested)}, which none measures yet."
    truth = assessment.truth
    never_explained = truth.labels[truth.known & ~truth.explained]
    is_bare = ~assessment.rates.any(axis=1)
    bare = [labels[n] for n in np.setdiff1d(np.flatnonzero(is_bare), never_explained)]
    if bare and assessment.metrics["concepts"] and not situation.has_few_explanations:
        yield f"Explain more clips of {_listed(bare)}, which no concept describes."
    mix_ups = np.triu(counts + counts.T, k=1)
    if len(labels) > 2 and mix_ups.max() >= MIN_CLIPS:
        first, second = np.unravel_index(mix_ups.argmax(), mix_ups.shape)
        yield (
            f"Ask annotators what tells “{labels[first]}” from “{labels[second]}”, or make them "
            f"one label. It mixes them up most: {mix_ups.max()} clips."
        )


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - MAX_NAMED} more" if len(names) > MAX_NAMED else ""
    return ", ".join(f"“{name}”" for name in names[:MAX_NAMED]) + more

"""Whether a model's explanations can be trusted, and what to do next, in words that need no ML."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from vidcodex.evaluation.metrics import Assessment
from vidcodex.utils.stats import paired_interval, wilson_interval

MIN_TEST_CLIPS = 30
MIN_LEAD = 0.1  # In macro F1 over the commonest label. With less, there is nothing to explain.
MAX_KEPT_WHEN_SHUFFLED = 0.5  # Of that lead.
MIN_AGREEMENT, MIN_EXPLAINED, MIN_AUC = 0.9, 0.85, 0.75
PRECISION_MARGIN, AUC_MARGIN = 0.05, 0.02  # A smaller difference from the guess counts as none.
HIGH_AUC = 0.9  # Where the label alone gives this, it leaves a model little to add.
UNMEASURED = "The test clips cannot measure this."

Outcome = Literal["yes", "no", "unclear"]
WIDE_INTERVAL = 0.15
LOW_RECALL, LOW_AUC, GOOD_ACCURACY = 0.5, 0.65, 0.9
MIN_CLIPS = 5  # Fewer are no ground for advice.
MAX_NAMED = 5


@dataclass(frozen=True)
class Check:
    question: str
    outcome: Outcome
    evidence: str
    remedy: str


def check_explanations(metrics: dict[str, Any]) -> list[Check]:
    checks = (_meaning_decides, _shown_decide, _reasons_given, _concepts_seen, _beyond_label)
    return [check(metrics) for check in checks] if metrics["concepts"] else []


def overall(metrics: dict[str, Any]) -> str:
    outcomes = [check.outcome for check in check_explanations(metrics)]
    if not outcomes:
        return "This model has no bottleneck, so it gives no explanations."
    if metrics["test_clips"] < MIN_TEST_CLIPS:
        return f"{metrics['test_clips']} test clips are too few to judge its explanations."
    if failed := outcomes.count("no"):
        return f"Treat its explanations with caution: they fail {failed} of {len(outcomes)} checks."
    if "unclear" in outcomes[:-1]:
        return "These test clips cannot show whether its explanations hold."
    passed = f"{outcomes.count('yes')} of {len(outcomes)} checks"
    return f"Its explanations can be trusted as its real reasons: they pass {passed}."


def _meaning_decides(metrics: dict[str, Any]) -> Check:
    compared = [metrics[name] for name in ("model", "shuffled_concepts", "majority_label")]
    own, shuffled, floor = (row["macro_f1"] for row in compared)
    outcome = _answer(shuffled - floor <= MAX_KEPT_WHEN_SHUFFLED * (own - floor))
    return Check(
        "Does it decide by what the concepts mean?",
        outcome if own - floor >= MIN_LEAD else "unclear",
        "It gets {:.1%} right. Taught other clips’ concepts, it gets {:.1%}, and the commonest "
        "label alone gets {:.1%}.".format(*(row["accuracy"] for row in compared)),
        "The label leaks past the concepts. Raise train.beta. Of the classifiers, "
        "train.classifier: evidence leaks least.",
    )


def _shown_decide(metrics: dict[str, Any]) -> Check:
    question, own = "Do the reasons that it shows carry the decision?", metrics["model"]
    remedy = "Decisions rest on concepts that are not shown. Merge concepts that mean the same."
    if (agreement := own["shown_agreement"]) is None:
        return Check(question, "unclear", UNMEASURED, remedy)
    evidence = (
        f"From those alone, it gives the same label to {agreement:.1%} of the clips that get a "
        f"reason. Over all clips it is then right {own['shown_accuracy']:.1%} of the time."
    )
    return Check(question, _answer(agreement >= MIN_AGREEMENT), evidence, remedy)


def _reasons_given(metrics: dict[str, Any]) -> Check:
    explained = metrics["model"]["explained"]
    return Check(
        "Do most clips get a reason?",
        _answer(explained >= MIN_EXPLAINED),
        f"{explained:.1%} do. Where none does, it says that no concept supports its answer.",
        "Many clips get no reason. Explain more clips, or raise concepts.gamma.",
    )


def _concepts_seen(metrics: dict[str, Any]) -> Check:
    question, auc = "Can it see the concepts?", metrics["model"]["concept_auc"]
    remedy = "It often misjudges concepts. Drop those that no picture could show, or add clips."
    if auc is None:
        return Check(question, "unclear", UNMEASURED, remedy)
    evidence = f"Its AUC against people’s explanations is {auc:.2f}, where 0.5 is chance."
    return Check(question, _answer(auc >= MIN_AUC), evidence, remedy)


def _beyond_label(metrics: dict[str, Any]) -> Check:
    question = "Do its reasons say more than the label does?"
    remedy = "Its reasons add nothing to the label. Ask annotators what is particular to each clip."
    own, guess = metrics["model"], metrics["label_only"]
    if None in (own["shown_precision"], own["concept_auc"], *guess.values()):
        return Check(question, "unclear", UNMEASURED, remedy)
    gains = [
        (own[name] - guess[name]) / margin
        for name, margin in (("shown_precision", PRECISION_MARGIN), ("concept_auc", AUC_MARGIN))
    ]
    evidence = (
        f"People gave {own['shown_precision']:.1%} of its reasons too, and "
        f"{guess['shown_precision']:.1%} of those guessed from the label. "
        f"The AUCs are {own['concept_auc']:.2f} and {guess['concept_auc']:.2f}."
    )
    if max(map(abs, gains)) < 1 and guess["concept_auc"] >= HIGH_AUC:
        evidence += " Here the label all but settles the concepts."
        return Check(question, "unclear", evidence, remedy)
    return Check(question, _answer(max(gains) >= 1 and min(gains) > -1), evidence, remedy)


def _answer(passed: bool) -> Outcome:
    return "yes" if passed else "no"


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

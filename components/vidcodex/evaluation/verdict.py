"""Whether a model's explanations can be trusted, in words that need no ML."""

from dataclasses import dataclass
from typing import Any, Literal

MIN_TEST_CLIPS = 30
MIN_LEAD = 0.1  # In macro F1 over the commonest label. With less, there is nothing to explain.
MAX_KEPT_WHEN_SHUFFLED = 0.5  # Of that lead.
MIN_AGREEMENT, MIN_EXPLAINED, MIN_AUC = 0.9, 0.85, 0.75
PRECISION_MARGIN, AUC_MARGIN = 0.05, 0.02  # A smaller difference from the guess counts as none.
HIGH_AUC = 0.9  # Where the label alone gives this, it leaves a model little to add.
UNMEASURED = "The test clips cannot measure this."

Outcome = Literal["yes", "no", "unclear"]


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

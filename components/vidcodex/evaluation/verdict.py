"""Whether a model's explanations can be trusted, in words that need no ML."""

from dataclasses import dataclass
from typing import Any, Literal

MAX_KEPT_WHEN_SHUFFLED = 0.5  # Of the model's lead over the commonest label.
MAX_LOST_WHEN_SHOWN = 0.03
MIN_EXPLAINED = 0.85
MIN_AUC = 0.75
MIN_PRECISION_GAIN, MIN_AUC_GAIN = 0.05, 0.02
HIGH_AUC = 0.9  # Where the label alone gives this, it leaves a model little to add.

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


def overall(checks: list[Check]) -> str:
    failed, unclear = (sum(c.outcome == outcome for c in checks) for outcome in ("no", "unclear"))
    if not checks:
        return "This model has no bottleneck, so it gives no explanations."
    if failed:
        return f"Treat its explanations with caution: they fail {failed} of {len(checks)} checks."
    if unclear > 1 or checks[0].outcome == "unclear":  # All else rests on the first.
        return "These test clips cannot show whether its explanations hold."
    passed = f"{len(checks) - unclear} of {len(checks)} checks"
    return (
        f"Its explanations can be trusted as its real reasons: they pass {passed}, and fail none."
    )


def _meaning_decides(metrics: dict[str, Any]) -> Check:
    own, shuffled, floor = (
        metrics[name]["accuracy"] for name in ("model", "shuffled_concepts", "majority_label")
    )
    outcome = _answer(shuffled - floor <= MAX_KEPT_WHEN_SHUFFLED * (own - floor))
    return Check(
        "Does it decide by what the concepts mean?",
        outcome if own - floor > MAX_LOST_WHEN_SHOWN else "unclear",
        f"Taught other clips’ concepts, it gets {shuffled:.1%} right, against {own:.1%}. "
        f"The commonest label alone gets {floor:.1%}.",
        "The label leaks past the concepts. Raise train.beta, and keep train.classifier: evidence.",
    )


def _shown_decide(metrics: dict[str, Any]) -> Check:
    own, shown = metrics["model"]["accuracy"], metrics["model"]["shown_accuracy"]
    return Check(
        "Do the reasons that it shows carry the decision?",
        _answer(own - shown <= MAX_LOST_WHEN_SHOWN),
        f"From those alone it gets {shown:.1%} right, against {own:.1%}.",
        "Decisions rest on concepts that are not shown. Merge concepts that mean the same.",
    )


def _reasons_given(metrics: dict[str, Any]) -> Check:
    explained = metrics["model"]["explained"]
    return Check(
        "Do most clips get a reason?",
        _answer(explained >= MIN_EXPLAINED),
        f"{explained:.1%} do. For the others, it says that no concept supports its answer.",
        "Many clips get no reason. Explain more clips, or raise concepts.gamma.",
    )


def _concepts_seen(metrics: dict[str, Any]) -> Check:
    question, auc = "Can it see the concepts?", metrics["model"]["concept_auc"]
    remedy = "It often misjudges concepts. Drop those that no picture could show, or add clips."
    if auc is None:
        return Check(question, "unclear", "Too few test clips have explanations.", remedy)
    evidence = f"Its AUC against people’s explanations is {auc:.2f}, where 0.5 is chance."
    return Check(question, _answer(auc >= MIN_AUC), evidence, remedy)


def _beyond_label(metrics: dict[str, Any]) -> Check:
    question = "Do its reasons say more than the label does?"
    remedy = "Its reasons repeat the label. Ask annotators what is particular to each clip."
    own, guess = metrics["model"], metrics["label_only"]
    if None in (own["shown_precision"], own["concept_auc"], *guess.values()):
        return Check(question, "unclear", "Too few test clips have explanations.", remedy)
    outcome = _answer(
        own["shown_precision"] - guess["shown_precision"] >= MIN_PRECISION_GAIN
        or own["concept_auc"] - guess["concept_auc"] >= MIN_AUC_GAIN
    )
    evidence = (
        f"People gave {own['shown_precision']:.1%} of its reasons too, and "
        f"{guess['shown_precision']:.1%} of those guessed from the label. "
        f"The AUCs are {own['concept_auc']:.2f} and {guess['concept_auc']:.2f}."
    )
    if outcome == "no" and min(own["concept_auc"], guess["concept_auc"]) >= HIGH_AUC:
        outcome, evidence = "unclear", f"{evidence} Here the label all but settles the concepts."
    return Check(question, outcome, evidence, remedy)


def _answer(passed: bool) -> Outcome:
    return "yes" if passed else "no"

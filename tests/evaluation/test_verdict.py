import pytest

from vidcodex.evaluation.verdict import check_explanations, overall

SOUND = {"accuracy": 0.6, "macro_f1": 0.6, "shown_accuracy": 0.59, "shown_agreement": 0.97}
SOUND |= {"explained": 0.95, "concept_auc": 0.9, "shown_precision": 0.5}


def metrics(shuffled=0.25, clips=500, **changes):
    return {
        "concepts": 60,
        "test_clips": clips,
        "model": SOUND | changes,
        "label_only": {"concept_auc": 0.86, "shown_precision": 0.38},
        "shuffled_concepts": {"accuracy": shuffled, "macro_f1": shuffled},
        "majority_label": {"accuracy": 0.2, "macro_f1": 0.1},
    }


def test_a_sound_model_passes():
    assert "can be trusted" in overall(metrics())


@pytest.mark.parametrize(
    ("fault", "question"),
    [
        ({"shuffled": 0.58}, "what the concepts mean"),
        ({"shown_agreement": 0.85, "shown_accuracy": 0.7}, "carry the decision"),
        ({"explained": 0.5}, "get a reason"),
        ({"concept_auc": 0.7}, "see the concepts"),
        ({"concept_auc": 0.86, "shown_precision": 0.39}, "more than the label"),
        ({"shown_precision": 0.1}, "more than the label"),
    ],
)
def test_each_fault_fails_its_own_check(fault, question):
    failed = [check for check in check_explanations(metrics(**fault)) if check.outcome == "no"]
    assert question in failed[0].question
    assert "caution" in overall(metrics(**fault))


@pytest.mark.parametrize(
    "case",
    [
        {"concept_auc": None, "shown_precision": None},
        {"macro_f1": 0.12, "shuffled": 0.1},
        {"clips": 6},
    ],
    ids=["no test clip is explained", "no better than the commonest label", "six test clips"],
)
def test_trust_is_not_claimed_without_evidence(case):
    assert "trusted" not in overall(metrics(**case))

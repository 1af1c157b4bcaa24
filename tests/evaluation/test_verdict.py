import pytest

from vidcodex.evaluation.verdict import check_explanations, overall

SOUND = {"accuracy": 0.6, "shown_accuracy": 0.59, "explained": 0.95}
SOUND |= {"concept_auc": 0.9, "shown_precision": 0.5}


def checks(shuffled=0.25, **changes):
    return check_explanations(
        {
            "concepts": 60,
            "model": SOUND | changes,
            "label_only": {"concept_auc": 0.86, "shown_precision": 0.38},
            "shuffled_concepts": {"accuracy": shuffled},
            "majority_label": {"accuracy": 0.2},
        }
    )


def test_a_sound_model_passes():
    assert "can be trusted" in overall(checks())


@pytest.mark.parametrize(
    ("fault", "question"),
    [
        ({"shuffled": 0.58}, "what the concepts mean"),
        ({"shown_accuracy": 0.5}, "carry the decision"),
        ({"explained": 0.5}, "get a reason"),
        ({"concept_auc": 0.7}, "see the concepts"),
        ({"concept_auc": 0.86, "shown_precision": 0.39}, "more than the label"),
    ],
)
def test_each_fault_fails_its_own_check(fault, question):
    (failed,) = (check for check in checks(**fault) if check.outcome == "no")
    assert question in failed.question
    assert "caution" in overall(checks(**fault))


@pytest.mark.parametrize(
    "case",
    [
        {"concept_auc": None, "shown_precision": None},
        {"accuracy": 0.2, "shown_accuracy": 0.2, "shuffled": 0.2},
    ],
    ids=["no test clip is explained", "no better than the commonest label"],
)
def test_trust_is_not_claimed_without_evidence(case):
    assert "trusted" not in overall(checks(**case))

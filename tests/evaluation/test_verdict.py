from dataclasses import replace

import numpy as np
import pytest

from helpers import linear_classifier
from vidcodex.evaluation.metrics import Assessment, Truth
from vidcodex.evaluation.verdict import Situation, advise, describe_reasons, next_step
from vidcodex.params import Params, preset_params
from vidcodex.scoring.decision import decide

SITUATION = Situation(["a", "b", "c"], Params(), repeats_label=0.1, unexplained=0, clip_s=2)


def assessed(labels, answers=None, *, borne_out=1.0, known=True):
    """Each answer has one reason. Those of the first clips are borne out."""
    labels = np.array(labels)
    own = np.eye(count := labels.max() + 1)
    seen = own[labels if answers is None else answers]
    classifier = linear_classifier(9 * own, np.zeros(count))
    holds = (seen > 0) & (np.arange(len(labels)) < borne_out * len(labels))[:, None]
    explained = np.full(len(labels), known)
    truth = Truth(labels, own[labels] > 0, explained, holds, explained)
    return Assessment(truth, classifier, decide(seen, classifier), seen, 0 * labels, own)


def advice(assessment, **changes):
    return " ".join(advise(assessment, replace(SITUATION, **changes)))


def test_the_verdict_gives_the_figure_its_interval_and_its_clips():
    told = describe_reasons(assessed([0, 1] * 50, borne_out=0.8).metrics)
    assert told.startswith("Its reasons are good")
    assert "80% of them (likely 71% to 87%, from 100 clips)" in told
    assert "poor" in describe_reasons(assessed([0, 1] * 50, borne_out=0.3).metrics)


def test_nothing_is_claimed_from_nine_clips_or_from_none_that_is_explained():
    assert "not yet known" in describe_reasons(assessed([0, 1, 2] * 3).metrics)
    unexplained = assessed([0, 1] * 50, known=False)
    assert "Nobody has checked" in describe_reasons(unexplained.metrics)
    assert advice(unexplained).startswith("Explain more test clips")


@pytest.mark.parametrize(
    ("concepts", "changes", "step"),
    [
        (0, {}, "list under “describe”"),
        (0, {"has_text_tower": False}, "as video.backbone"),
        (0, {"is_described": True}, "bear out none"),
        (4, {"is_described": True}, "explain the clips that reports/explain_next.csv lists"),
    ],
)
def test_each_step_towards_checked_reasons_names_the_next(concepts, changes, step):
    situation = replace(SITUATION, has_few_explanations=True, **changes)
    assert step in next_step({"concepts": concepts}, situation)
    assert not next_step({"concepts": concepts}, replace(SITUATION, **changes))


def test_the_majority_baseline_is_the_best_constant_answer_on_the_test_clips():
    assert assessed([0] * 38 + [1] * 62).metrics["majority_label"]["accuracy"] == 0.62


def test_a_sound_model_is_left_alone():
    assert advice(assessed([0, 1, 2] * 50)).startswith("Nothing stands out")


def test_a_label_that_is_mostly_missed_comes_first():
    missing = assessed([0, 1, 2] * 100, [0, 1, 1] * 60 + [0, 1, 2] * 40)
    assert advice(missing).startswith("Add explained clips of “c”")


def test_explanations_are_doubted_first_where_a_black_box_does_far_better():
    muddled = assessed([0, 1, 2] * 100, [0, 0, 0] * 100)
    told = advice(replace(muddled, black_box=np.eye(3)[muddled.truth.labels]))
    assert told.startswith("Check that each explanation is in its own clip’s row")
    assert "own clip’s row" not in advice(muddled)


def test_the_only_two_labels_are_never_to_be_merged():
    two = assessed([0, 1] * 150, [0, 0] * 30 + [0, 1] * 120)
    assert "one label" not in advice(two, labels=["a", "b"])
    assert "one label" in advice(assessed([0, 1, 2] * 100, [0, 0, 2] * 30 + [0, 1, 2] * 70))


@pytest.mark.parametrize(
    ("setting", "changes"),
    [
        ("video.backbone", {"params": preset_params("fast")}),
        ("video.frames", {"clip_s": 30}),
        ("concepts.method", {"params": Params().updated({"concepts.method": "paper"})}),
        ("train.classifier", {"params": Params().updated({"train.classifier": "mlp"})}),
        ("training clips that have no explanation", {"unexplained": 40}),
        ("repeat the label", {"repeats_label": 0.7}),
    ],
)
def test_a_remedy_is_advised_only_where_it_would_change_something(setting, changes):
    weak = assessed([0, 1, 2] * 100, [1, 2, 0] * 30 + [0, 1, 2] * 70, borne_out=0.3)
    leaky = replace(weak, shuffled_concepts=weak.decisions.labels)
    assert setting not in advice(leaky)
    assert setting in advice(leaky, **changes)

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from vidcodex.params import PromotionParams
from vidcodex.registry import gates

RULES = PromotionParams()
GOOD = {"macro_f1": 0.8, "shown_precision": 0.6, "reason_balance": 0.3}
GOOD |= {"reasoned": 0.6, "explained": 0.9, "judged_clips": 90}


def objections(carried=None, **changes):
    return gates.worse(gates.Comparison(GOOD, GOOD | changes, carried or {}), RULES)


def doubts(labels, now, lost=(), clips=100):
    fates = pd.DataFrame({"label": list(labels), "now": [None if n == "-" else n for n in now]})
    return " ".join(gates.needs_a_person(fates, set(lost), clips, RULES))


def test_a_tie_and_a_loss_at_the_limit_pass():
    assert objections() == objections({"macro_f1": 0.1}) == objections(macro_f1=0.78) == []
    assert "macro F1 0.770 against 0.800" in objections(macro_f1=0.77)[0]


@pytest.mark.parametrize("measure", ["shown_precision", "reason_balance"])
@pytest.mark.parametrize("value", [0.2, None])
def test_accuracy_does_not_buy_worse_or_absent_explanations(measure, value):
    assert len(objections(macro_f1=1.0, **{measure: value})) == 1


def test_a_truer_model_may_explain_fewer_clips():
    assert objections(shown_precision=0.9, reason_balance=0.4, reasoned=0.45, explained=0.5) == []


def test_a_champion_with_a_few_flawless_reasons_sets_no_bar_of_precision():
    shy = GOOD | {"shown_precision": 1.0, "reason_balance": 0.02, "judged_clips": 2}
    assert gates.worse(gates.Comparison(shy, GOOD, {}), RULES) == []


@pytest.mark.parametrize(("clips", "allowed"), [(60, 0.1), (1000, 0.02 + 1.96 * 200**0.5 / 1000)])
def test_the_first_model_with_reasons_may_lose_what_could_be_luck_up_to_a_limit(clips, allowed):
    old, new = (np.arange(clips) % 10 != missed for missed in (0, 1))
    rules = gates.allowing_for_first_reasons(RULES, old, new)
    assert rules.max_f1_loss == pytest.approx(allowed, abs=0.001)


def test_with_no_explained_test_clip_a_model_must_still_give_reasons():
    blind = dict.fromkeys(GOOD) | {"macro_f1": 0.8, "explained": 0.9}
    silent, quieter = (gates.Comparison(blind, blind | {"explained": n}, {}) for n in (0, 0.5))
    assert gates.worse(silent, RULES) == ["It gives no reasons at all."]
    assert gates.worse(quieter, RULES) == []


def test_a_label_that_is_mostly_missed_is_told_of():
    labels = np.array(list("aaaabbbb"))
    assert gates.missed_labels(np.array(list("aabbbbbb")), labels) == []
    assert gates.missed_labels(np.array(list("abbbbbbb")), labels) == [
        "It misses most test clips of 'a' (it finds 1 of 4)."
    ]


@given(st.lists(st.integers(-30, 30), max_size=40))
def test_no_champion_ever_falls_further_than_the_limit_below_the_best(steps):
    champion, best, carried = 0.5, 0.5, {}
    for step in steps:
        new = champion + step / 1000
        comparison = gates.Comparison(
            GOOD | {"macro_f1": champion}, GOOD | {"macro_f1": new}, carried
        )
        passes = not gates.worse(comparison, RULES)
        assert passes == (new >= best - 0.02 - 1e-9)
        if passes:
            champion, best, carried = new, max(best, new), comparison.losses


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from("abc")), min_size=1))
def test_macro_f1_is_over_the_true_labels_whatever_else_is_answered(pairs):
    answers, labels = np.array(pairs).T
    expected = f1_score(labels, answers, labels=np.unique(labels), average="macro")
    assert gates.macro_f1(answers, labels) == pytest.approx(expected)


def test_floors_name_the_label_and_a_misspelt_one_is_not_waved_through():
    answers, labels = np.array(list("aabbbbbb")), np.array(list("aaaabbbb"))
    rules = PromotionParams(min_f1=0.75, min_recall={"a": 0.6, "b": 1, "B": 0.1})
    low_f1, low_recall, unknown = gates.below_floors(answers, labels, rules)
    assert "0.733" in low_f1
    assert "50.0% of 'a'" in low_recall
    assert "'B'" in unknown


def test_a_few_corrections_need_no_person():
    assert doubts("a" * 50 + "b" * 49 + "c", "b" * 5 + "a" * 45 + "-" * 4 + "b" * 45 + "a") == ""


def test_a_person_decides_on_many_changes_a_lost_label_or_few_clips():
    assert "6 have changed label and 5 have gone" in doubts("a" * 100, "b" * 6 + "-" * 5 + "a" * 89)
    assert "most of 'x', 'y'" in doubts("xxxyyy" + "a" * 94, "yyyxxx" + "a" * 94)
    assert "no longer knows the label 'x'" in doubts("aa", "aa", lost="x")
    assert "Only 19 test clips" in doubts("aa", "aa", clips=19)


def test_changed_training_labels_are_told_and_many_need_a_person():
    def changes(now):
        fates = pd.DataFrame({"label": ["a"] * 100, "now": list(now)}).replace("-", None)
        return gates.relabelled(fates, PromotionParams())

    assert changes("a" * 70 + "-" * 30) == ([], False)
    told = "Of the champion's 100 training clips, 15 (15%) have changed label, 9 from 'a' to 'c'."
    assert changes("b" * 6 + "c" * 9 + "a" * 85) == ([told], True)
    (few,), too_many = changes("b" + "a" * 99)
    assert ("1 (1%) have changed" in few, too_many) == (True, False)

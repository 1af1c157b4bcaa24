import numpy as np
import pandas as pd
import pytest

import vidcodex
from tiny_backbones import LAYERS
from vidcodex.concepts import entailment
from vidcodex.params import PhraseParams

pytestmark = pytest.mark.slow

ENTAILS = entailment.load_entailment(PhraseParams().entailment)


def test_a_claim_is_borne_out_in_any_wording_and_never_by_a_vaguer_one():
    said = [(0, "A band plays."), (0, "A chef slices an onion"), (1, "A man pours something")]
    testimony = entailment.Testimony(pd.DataFrame(said, columns=["clip", "text"]), ENTAILS)
    names = ["someone is cutting food", "someone is pouring liquor", "someone is pouring"]
    borne_out = testimony.bears_out(np.arange(3), np.ones((3, 3), bool), names)
    assert borne_out.astype(int).tolist() == [[1, 0, 0], [0, 0, 1], [0, 0, 0]]


def test_among_many_sentences_it_takes_two_to_bear_a_claim_out():
    filler = [f"A band plays song number {n}" for n in range(9)]
    cutting = ["A chef cuts an onion", "A woman is cutting bread"]
    by_clip = [cutting[:1] + filler[:8], cutting[:1] + filler, cutting + filler]
    said = [(clip, text) for clip, texts in enumerate(by_clip) for text in texts]
    testimony = entailment.Testimony(pd.DataFrame(said, columns=["clip", "text"]), ENTAILS)
    borne_out = testimony.bears_out(np.arange(3), np.ones((3, 1), bool), ["someone cuts food"])
    assert borne_out[:, 0].tolist() == [True, False, True]


@pytest.mark.parametrize(
    "pair",
    [
        ("the cap is cracked", "the label is cracked"),
        ("someone is riding a vehicle", "someone is describing a vehicle"),
        ("a cartoon of fish that are swimming", "someone holds an animal"),
    ],
)
def test_a_sentence_does_not_bear_out_what_is_only_near_it(pair):
    assert ENTAILS([pair]) == [False]


def test_a_particular_name_implies_a_general_one_that_is_shown_with_it():
    names = [
        "someone is shooting something",
        "someone is shooting a gun",
        "someone is shooting a bow",
    ]
    held = np.array([[1, 1, 0], [0, 0, 1]], bool)
    assert entailment.implications(names, held, ENTAILS) == [(1, 0)]


def test_a_model_whose_tokenizer_is_missing_is_refused_by_its_parameter(tmp_path):
    from transformers import RobertaConfig, RobertaForSequenceClassification

    RobertaForSequenceClassification(RobertaConfig(**LAYERS)).save_pretrained(tmp_path)
    with pytest.raises(vidcodex.InputError, match=r"has no words.\nSet phrases\.entailment"):
        entailment.exported(str(tmp_path))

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

import numpy as np
import pytest

import vidcodex
from vidcodex.concepts.curation import Curation, read_curation, read_descriptions
from vidcodex.concepts.descriptions import with_descriptions
from vidcodex.concepts.entailment import load_entailment
from vidcodex.concepts.vocabulary import Concept, Vocabulary
from vidcodex.params import PhraseParams


def test_labels_and_descriptions_are_read_as_people_type_them(tmp_path):
    text = (
        "describe:\n  Fight: [Someone  falls., a punch lands]\n  no: [someone falls, .]\n  007:\n"
    )
    (path := tmp_path / "curation.yaml").write_text(text)
    found = read_descriptions(read_curation(path), ["007", "fight", "no"])
    assert found == {"Someone falls": ["fight", "no"], "a punch lands": ["fight"]}


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("  fight: someone falls, a punch lands", "such as fight: \\["),
        ("  fight:\n    someone falls\n    a punch lands", "such as fight: \\["),
        ("fight: [someone falls]", "indent it"),
    ],
)
def test_descriptions_that_would_run_together_or_go_unread_are_refused(tmp_path, text, remedy):
    (path := tmp_path / "curation.yaml").write_text(f"describe:\n{text}\n")
    with pytest.raises(vidcodex.InputError, match=remedy):
        read_curation(path)


def test_an_unknown_label_is_refused_with_the_choices_unless_it_is_ignored():
    curation = Curation(describe={"figth": ["a punch lands"]})
    with pytest.raises(vidcodex.InputError, match=r"'figth'.*The labels are: calm, fight"):
        read_descriptions(curation, ["calm", "fight"])
    assert read_descriptions(curation, ["calm", "fight"], ignored=["figth"]) == {}


@pytest.mark.slow
def test_a_description_joins_the_concept_that_says_the_same_and_no_broader_one():
    names = ["someone throws a punch", "someone is kicking"]
    found = [Concept(f"id{k}", name, [name], 3, {}, 0.5) for k, name in enumerate(names)]
    vocabulary = Vocabulary(found, np.ones((5, 2), np.float32), {}, 1, [], [0])
    descriptions = {"someone is throwing a punch": ["fight"], "someone kicks a door": ["theft"]}
    joined = with_descriptions(vocabulary, descriptions, load_entailment(PhraseParams().entailment))
    assert [(concept.name, concept.describes) for concept in joined.concepts] == [
        ("someone throws a punch", ["fight"]),
        ("someone is kicking", []),
        ("someone kicks a door", ["theft"]),
    ]
    assert joined.mentions.sum(axis=0).tolist() == [5, 5, 0]

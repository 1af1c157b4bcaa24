import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidcodex.concepts.anchors import PronounReader
from vidcodex.concepts.guards import Contrasts, opposed, opposition, restate_labels
from vidcodex.concepts.words import as_phrase

stance = Contrasts(
    labels=["ball", "strike"], words=["sealed", "unsealed", "overcooked", "undercooked"]
).stance


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("the batter swung", "the batter did not swing", True),
        ("the car stopped", "the car failed to stop", True),
        ("the car turns left", "the car turns right", True),
        ("the door opened", "the door is closing", True),
        ("the light is red", "the light is green", True),
        ("the cap is sealed", "the cap is unsealed", True),
        ("it landed in the zone", "it landed in the dirt outside the zone", True),
        ("the umpire called a ball", "the umpire called a strike", True),
        ("the batter never swung", "the hitter did not swing", False),
        ("the ball was inside the zone", "the pitch was in the zone", False),
        ("the car almost hit the post", "the car hit the post", True),
        ("the steak is overcooked", "the steak is undercooked", True),
        ("he fills the tank", "he empties the tank", True),
        ("there are six screws", "there are 7 screws", True),
        ("there are six screws", "there are 6 screws", False),
        ("the car turns left", "the car turns", False),
    ],
)
def test_opposites(one, other, expected):
    assert opposed(stance(one), stance(other)) == opposed(stance(other), stance(one)) == expected


words = st.sampled_from("not left right in out red blue open shut cap a ball strike".split())
stances = st.lists(st.lists(words, min_size=1, max_size=4).map(" ".join).map(stance), min_size=1)


@given(stances, stances)
def test_the_matrix_of_opposition_matches_pair_by_pair(rows, columns):
    assert opposition(rows, columns).tolist() == [[opposed(a, b) for b in columns] for a in rows]


@pytest.mark.parametrize(
    ("phrase", "restates"),
    [
        ("it was a strike", True),
        ("it's cracked", True),
        ("the pitch was not a strike", True),
        ("that makes it an out", True),
        ("the umpire called a strike", False),
        ("the part is faulty", True),
        ("it is definitely a strike", True),
        ("the faulty valve leaks oil", False),
        ("the cap is cracked", False),
        ("the ball was out", False),
        ("ball was out", False),
        ("it was in the strike zone", False),
    ],
)
def test_restatements(phrase, restates):
    assert restate_labels([phrase], ["Strike", "ball", "out", "cracked", "faulty"]) == [restates]


def test_a_pronoun_is_read_as_what_usually_fills_its_slot():
    said = {"the cap is loose": 5, "the belt is loose": 1, "it is loose": 2, "it hums": 1}
    assert PronounReader(said).read("it is loose") == "the cap is loose"
    assert PronounReader(said).read("it hums") == "it hums"


def test_typed_phrases_are_spelled_as_extracted_ones():
    assert as_phrase(" The driver DIDN’T stop. ") == "the driver did not stop"
    assert as_phrase("the fielder's glove can't close") == "the fielder's glove can not close"

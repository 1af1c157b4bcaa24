"""What discovery makes of people's wording: who is left out, what is one fact, and the names."""

from itertools import cycle, product

import pytest

import vidcodex
from helpers import write_table
from vidcodex.concepts.guards import repeats_label
from vidcodex.concepts.people import render, traits_that_matter

FOODS = "a tomato,an onion,a loaf,a carrot,a lemon,a potato,a cucumber,a steak,an apple".split(",")
POURED = "liquor,liquor,liquor,water,oil,paint,sand".split(",")
SAID = {
    "track": ["a man is running", "A woman is running.", "boy in black shirt running"] * 4,
    "kitchen": [
        f"{a} is {b} {c}"
        for (a, b), c in zip(cycle(product(["a man", "a lady"], ["slicing", "chopping"])), FOODS)
    ],
    "bar": [f"a woman is pouring {liquid}" for liquid in POURED] * 2,
    "plant": ["the valve is open", "He stops at an open valve", "flagged for the open valve"] * 3,
    "stage": ["a man seated in a chair playing a guitar", "a girl is playing a guitar"] * 3,
    "store": ["he stretches to reach the shelf", "to reach the shelf"] * 3,
    "line": ["a slowly moving belt", "a belt is stopped", "the belt is moving"] * 3,
    "range": ["man shooting gun", "a boy is shooting a gun using both hands"] * 3,
    "bottles": ["the cap is cracked"] * 6 + ["the label is cracked"] * 4,
    "pan": ["the onions are burning", "the carrots are burning", "the potatoes are burning"] * 3,
    "yard": ["a woman looks at a dog eating food"] * 3,
    "pipes": ["the pipe is leaking oil"] * 6 + ["the pipe is leaking gas"] * 4,
    "field": ["the batter is sliding", "the runner is sliding"] * 4,
}


def discovered(folder, said, **options):
    pairs = [(label, text) for label, texts in said.items() for text in texts]
    rows = [(f"{n}.mp4", *pair) for n, pair in enumerate(pairs)]
    return vidcodex.discover(
        write_table(folder / "t.csv", rows), params={"concepts.gamma": 1}, **options
    )


@pytest.fixture(scope="module")
def concepts(tmp_path_factory):
    return discovered(tmp_path_factory.mktemp("wording"), SAID).concepts


def of_label(concepts, label):
    return {c.name: c for c in concepts if c.support_by_label[label]}


@pytest.mark.slow
def test_who_runs_and_what_they_wear_are_left_out(concepts):
    assert {n: c.support for n, c in of_label(concepts, "track").items()} == {
        "someone is running": 12
    }
    named = {word for concept in concepts for word in concept.name.split()}
    assert named.isdisjoint("man woman lady boy girl he she shirt".split())


@pytest.mark.slow
def test_wordings_that_are_each_too_rare_are_generalised(concepts):
    assert of_label(concepts, "kitchen")["someone is cutting food"].support == len(FOODS)
    assert not any("food are" in text for concept in concepts for text in concept.phrases)


@pytest.mark.slow
def test_a_name_claims_only_what_its_group_shares(concepts):
    for name, concept in of_label(concepts, "bar").items():
        assert "liquor" not in name or not any("paint" in text for text in concept.phrases)
    assert max(concept.support for concept in of_label(concepts, "bar").values()) == 14
    assert not any("oil" in c.name and "gas" in " ".join(c.phrases) for c in concepts)
    assert not any("label" in c.name and "cap" in " ".join(c.phrases) for c in concepts)
    assert not any("cap" in c.name and "label" in " ".join(c.phrases) for c in concepts)
    assert "someone is eating food" not in of_label(concepts, "yard")


@pytest.mark.slow
def test_one_fact_is_one_concept_and_its_name_is_a_statement(concepts):
    assert of_label(concepts, "plant")["the valve is open"].support == 9
    assert of_label(concepts, "stage")["someone is playing a guitar"].support == 6
    assert of_label(concepts, "range")["someone is shooting a gun"].support == 6
    assert not [
        c.name for c in concepts if c.name.startswith(("to ", "at ", "for ", "a chair", "a gun"))
    ]


@pytest.mark.slow
def test_a_state_stays_apart_from_its_opposite_and_a_role_from_another(concepts):
    for first, second in [("moving", "stopped"), ("batter", "runner")]:
        texts = [" ".join(concept.phrases) for concept in concepts]
        assert any(first in text for text in texts)
        assert not any(first in text and second in text for text in texts)


@pytest.mark.slow
def test_who_it_is_stays_where_the_label_turns_on_it(tmp_path):
    said = {"alarm": ["a child is at the gate", "a kid is at the gate"] * 5}
    said["fine"] = ["a man is at the gate", "a woman is at the gate"] * 5
    names = {concept.name for concept in discovered(tmp_path, said).concepts}
    assert names == {"a child is at the gate", "someone is at the gate"}


@pytest.mark.slow
def test_what_is_worn_or_missing_is_a_reason_where_one_label_alone_has_it(tmp_path):
    rare = ["the worker is not wearing a helmet", "the bottle has no cap"]
    said = {"unsafe": rare * 3 + ["the ladder slips"] * 30, "safe": ["the floor is dry"] * 30}
    assert set(rare) < {concept.name for concept in discovered(tmp_path, said).concepts}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("entry", "wheels"),
    [
        ("drop: [the rear wheel is flat]", {"the front wheel is flat": 5}),
        ("rename: {the rear wheel is flat: X}", {"the front wheel is flat": 5, "X": 5}),
    ],
)
def test_a_curation_means_the_group_as_it_was_split(tmp_path, entry, wheels):
    said = {"bad": ["the front wheel is flat", "the rear wheel is flat"] * 5}
    (tmp_path / "c.yaml").write_text(entry)
    found = discovered(
        tmp_path, said | {"ok": ["the lamp is on"] * 9}, curation=tmp_path / "c.yaml"
    )
    assert {name: c.support for name, c in of_label(found.concepts, "bad").items()} == wheels


@pytest.mark.slow
def test_explanations_that_repeat_the_label_get_a_question_for_annotators(tmp_path, caplog):
    said = {"run": ["a man is running"] * 5, "jump": ["a girl in red is jumping"] * 5}
    assert discovered(tmp_path, said).repeats_label == 1
    assert "Ask annotators" in caplog.text


@pytest.mark.parametrize(
    ("kept", "text"),
    [
        ((), "someone is combing their hair"),
        (("sex",), "a woman is combing her hair"),
        (("clothing",), "someone in a red coat is combing their hair"),
    ],
)
def test_only_the_kept_traits_are_told(kept, text):
    assert render("{a young woman} [in a red coat] is combing {her} hair", kept) == text


def test_a_persons_age_in_years_goes_and_the_article_follows():
    assert (
        render("{a 3 year old boy} opens {an old european man} 's door")
        == "someone opens someone's door"
    )


def test_saying_little_is_not_repeating_the_label():
    assert not repeats_label("a man in a helmet", "safe")


def test_a_trait_matters_only_if_it_tells_what_the_action_does_not():
    typical = [("{a woman} is combing", "comb"), ("{a man} is golfing", "golf")] * 20
    assert traits_that_matter(typical) == set()
    decisive = [("{a man} [in a helmet] is climbing", "safe"), ("{a man} is climbing", "not")] * 20
    assert traits_that_matter(decisive) == {"clothing"}

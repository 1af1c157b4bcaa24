import pytest

from vidcodex.concepts.complete import PhraseFinder
from vidcodex.concepts.parse import parse_all
from vidcodex.params import PhraseParams

pytestmark = pytest.mark.slow


def parse(text, method="vidcodex"):
    return parse_all([text], PhraseParams(method=method))[0]


def phrases(text, method="vidcodex"):
    return {statement.text for statement in parse(text, method).statements}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The batter swung and missed.", {"the batter swung", "the batter missed"}),
        (
            "the batter hit the ball into the stands",
            {"the batter hit the ball", "the batter hit the ball into the stands"},
        ),
        (
            "The chef cut an onion, which was rotten.",
            {"the chef cut an onion", "an onion was rotten"},
        ),
        ("The pipe is rusty and wet", {"the pipe is rusty", "the pipe is wet"}),
        ("a man playing guitar", {"a man playing guitar"}),
        ("The driver didn’t stop.", {"the driver did not stop"}),
        ("The driver didn\ufffdt stop.", {"the driver did not stop"}),
        (
            "The driver did not stop or signal",
            {"the driver did not stop", "the driver did not signal"},
        ),
        ("THE DOOR IS OPEN", {"the door is open"}),
        ("A fielder caught the ball before it hit the ground.", {"a fielder caught the ball"}),
        ("I think the man stole the bag", {"the man stole the bag"}),
        ("I don't think the man stole the bag", set()),
        ("crack in the cap, label crooked", {"crack in the cap", "label crooked"}),
        ("batter swings and misses", {"batter swings", "batter swings and misses"}),
        (
            "He threw a bag into the air, which was caught",
            {"he threw a bag", "he threw a bag into the air", "a bag was caught"},
        ),
        ("The car almost hit the pedestrian", {"the car almost hit the pedestrian"}),
        ("The worker is no longer holding the rail", {"the worker is no longer holding the rail"}),
        ("Luckily, the car slowly stopped", {"the car slowly stopped"}),
        ("Maybe the man stole the wallet", set()),
        ("Did the cyclist signal?", set()),
        ("I chop the onion", {"i chop the onion"}),
        ("A man and a woman are shouting", {"a man and a woman are shouting"}),
        ("The van was about to hit the post", {"the van was about to hit the post"}),
        ("The cook forgot to wash his hands and dry them", {"the cook forgot to wash his hands"}),
        ("Before leaving the shop, he paid.", {"he paid"}),
        ("Smoke.", {"smoke"}),
        ("there is", set()),
        ("a man", set()),
        ("...", set()),
    ],
)
def test_statements(text, expected):
    assert phrases(text) == expected


def test_the_papers_rules_take_constituents_without_subordination():
    assert phrases("the batter hit the ball", "paper") == {"the batter hit the ball"}
    assert phrases("the ball was low", "paper") == {"the ball was low"}
    assert phrases("because the batter swung", "paper") == set()
    assert phrases("outside the strike zone", "paper") == set()


@pytest.mark.parametrize(
    ("phrase", "text", "found"),
    [
        ("the ball was caught", "Then the ball was caught easily.", True),
        ("did not swing", "He didn't swing.", True),
        ("swing", "He did not swing.", False),
        ("the ball was caught", "I doubt the ball was caught.", False),
        ("the ball was caught", "He is out if the ball was caught.", False),
        ("fielder caught the ball", "No fielder caught the ball.", False),
        ("the batter swinging", "It passed without the batter swinging.", False),
        ("hit the pedestrian", "The car nearly hit the pedestrian.", False),
        ("holding the rail", "He is no longer holding the rail.", False),
        ("the cat", "the catcher stood", False),
        ("the ball was low", "He threw the ball. Was low.", False),
    ],
)
def test_completion_matches_whole_asserted_words(phrase, text, found):
    assert PhraseFinder([phrase]).find(parse(text).wording) == ({phrase} if found else set())


@pytest.mark.parametrize(
    ("text", "warns"),
    [
        ("el bateador golpeó la pelota hacia las gradas", True),
        ("Der Deckel ist gerissen und die Flasche läuft aus", True),
        ("瓶盖破裂了", True),
        ("cap cracked", False),
        ("the weld bead shows porosity near the flange", False),
    ],
)
def test_text_that_is_not_english_is_warned_of(caplog, text, warns):
    parse(text)
    assert ("do not look like English" in caplog.text) == warns

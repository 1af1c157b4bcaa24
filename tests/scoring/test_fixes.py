import pytest

from vidcodex import InputError
from vidcodex.scoring.explanation import number_fixes, parse_fixes
from vidcodex.scoring.manifest import ConceptEntry

NAMES = {"swung": "The batter swung", "x-y": "x = y", "twin": "a twin", "twin-2": "a twin"}
CONCEPTS = [ConceptEntry(id=key, name=name, prior=0, rates=[]) for key, name in NAMES.items()]


def test_a_concept_goes_by_id_or_by_name_in_any_case_and_spacing():
    typed = [" the  BATTER swung = 1", "x = y=0", "twin-2=1", "swung=1"]
    assert number_fixes(parse_fixes(typed), CONCEPTS) == {0: True, 1: False, 3: True}


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        (["swung"], "takes CONCEPT=0 or CONCEPT=1"),
        (["swung=0.5"], "takes CONCEPT=0 or CONCEPT=1"),
        (["the batter swing=1"], "The nearest are: The batter swung"),
        (["a twin=1"], "Use one's id: twin, twin-2"),
        (["swung=1", "swung=0"], "both present and absent"),
        (["swung=1", "the batter swung=0"], "both present and absent"),
    ],
)
def test_a_correction_that_is_unclear_is_refused(typed, message):
    with pytest.raises(InputError, match=message):
        number_fixes(parse_fixes(typed), CONCEPTS)

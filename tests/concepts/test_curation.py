import re

import pytest

from helpers import REPOSITORY
from vidcodex import InputError
from vidcodex.concepts.curation import Curation, read_curation


def read(tmp_path, text):
    (tmp_path / "c.yaml").write_text(text, encoding="utf-8")
    return read_curation(tmp_path / "c.yaml")


def test_the_template_is_empty_and_its_examples_are_valid(tmp_path):
    template = (REPOSITORY / "curation.yaml").read_text()
    assert read(tmp_path, template) == Curation()
    assert all(
        read(tmp_path, re.sub(r"(?m)^# (?=describe|  )|(?<=^  )# ", "", template))
        .model_dump()
        .values()
    )


def test_values_stay_text_and_one_phrase_needs_no_list(tmp_path):
    curation = read(tmp_path, "\ufeffdrop: no\r\nrename:\r\n  007: 1.0\r\nsplit: [a, [b, c]]")
    assert curation == Curation(drop=["no"], rename={"007": "1.0"}, split=[["a"], ["b", "c"]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("renames: {a: b}", "Did you mean 'rename'"),
        ("merge: [a, b]", "'merge' takes a list of lists"),
        ("rename:\n  a:", "'rename' takes"),
        ("drop: [a]\ndrop: [b]", "duplicate key"),
        ("drop: [a", "Cannot read"),
        ("just words", "must hold sections"),
    ],
)
def test_a_slip_names_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)

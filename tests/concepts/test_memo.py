import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidcodex import VidcodexError
from vidcodex.concepts import memo
from vidcodex.concepts.memo import remembered
from vidcodex.files import cache_folder, value_hash

TEXTS = st.lists(st.text("ab'\0é", max_size=3))


def shout(texts):
    return [text.upper().encode() for text in texts]


@given(TEXTS, TEXTS)
def test_a_later_call_works_on_just_the_new_texts_and_gives_all_in_order(first, second):
    place, asked = {"kind": "test", "version": value_hash(first, second)}, []
    remembered(shout, first, **place)
    found = remembered(lambda texts: asked.extend(texts) or shout(texts), second, **place)
    assert found == shout(second)
    assert sorted(asked) == sorted(set(second) - set(first))
    (cache_folder("test") / f"{place['version'][:16]}.db").unlink()


def test_another_version_remembers_nothing():
    remembered(shout, ["a"], kind="test", version="one")
    assert remembered(lambda texts: [b"new"], ["a"], kind="test", version="two") == [b"new"]


def test_work_that_is_cut_short_is_kept(monkeypatch):
    def failing(texts):
        yield from shout(texts[:2])
        raise KeyboardInterrupt

    monkeypatch.setattr(memo, "TEXTS_PER_SAVE", 1)
    with pytest.raises(KeyboardInterrupt):
        remembered(failing, list("abc"), kind="test", version="cut")
    found = remembered(lambda texts: [b"late"], list("abc"), kind="test", version="cut")
    assert found == [b"A", b"B", b"late"]


def test_a_damaged_file_is_named():
    remembered(shout, ["a"], kind="test", version="damaged")
    (cache_folder("test") / "damaged.db").write_text("no database" * 100)
    with pytest.raises(VidcodexError, match=r"damaged\.db, which is safe to delete"):
        remembered(shout, ["a"], kind="test", version="damaged")

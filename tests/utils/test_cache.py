import sqlite3
from importlib import metadata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidcodex import InputError, VidcodexError
from vidcodex.utils.cache import CodeVersion, cache_folder, memoize_texts, open_cache

TEXTS = st.lists(st.text("ab'\0é", max_size=3))


def shout(texts):
    return [text.upper().encode() for text in texts]


@pytest.fixture
def empty(tmp_path, monkeypatch):
    monkeypatch.setenv("VIDCODEX_CACHE", str(tmp_path))


@given(TEXTS, TEXTS)
def test_a_later_call_works_on_just_the_new_texts_and_gives_all_in_order(first, second):
    asked = []
    with open_cache("texts") as cache:
        cache.clear()
    memoize_texts(shout, first, key="k")
    found = memoize_texts(lambda texts: asked.extend(texts) or shout(texts), second, key="k")
    assert found == shout(second)
    assert sorted(asked) == sorted(set(second) - set(first))


def test_opening_takes_no_step_that_fails_on_a_busy_cache(empty, monkeypatch):
    """With no wait, diskcache drops an index that we never make."""
    statements, connect = [], sqlite3.connect

    def traced(*arguments, **options):
        (connection := connect(*arguments, **options)).set_trace_callback(statements.append)
        return connection

    monkeypatch.setattr(sqlite3, "connect", traced)
    memoize_texts(shout, ["a"], key="k")
    assert statements
    assert not [statement for statement in statements if statement.startswith("DROP")]


def test_another_key_remembers_nothing(empty):
    memoize_texts(shout, ["a"], key="one")
    assert memoize_texts(lambda texts: [b"new"], ["a"], key="two") == [b"new"]


def test_a_code_version_holds_its_number_and_the_libraries_that_are_installed():
    resolved = CodeVersion(7, "timm no-such-library").resolve()
    assert resolved == {"version": "7", "timm": metadata.version("timm")}


def test_work_that_is_cut_short_is_kept(empty, monkeypatch):
    def failing(texts):
        yield from shout(texts[:2])
        raise KeyboardInterrupt

    monkeypatch.setattr("vidcodex.utils.cache.TEXTS_PER_TRANSACTION", 1)
    with pytest.raises(KeyboardInterrupt):
        memoize_texts(failing, list("abc"), key="k")
    assert memoize_texts(lambda texts: [b"late"], list("abc"), key="k") == [b"A", b"B", b"late"]


def test_past_its_limit_it_evicts_what_was_used_longest_ago_but_not_during_the_work(
    empty, monkeypatch
):
    monkeypatch.setenv("VIDCODEX_CACHE_GB", "0.005")  # 3.5 MB of it are for clips.
    with open_cache("clips") as cache:
        for number in range(50):
            cache[str(number)] = bytes(100_000)
        assert len(cache) == 50
        cache.get("0")
    with open_cache("clips") as cache:
        assert {"0", "49"} <= set(cache)
        assert "1" not in cache
    assert sum(file.stat().st_size for file in cache_folder("clips").rglob("*.*")) < 3_500_000


@pytest.mark.parametrize("typed", ["20GB", "-1", "inf", "nan"])
def test_a_limit_that_is_no_size_is_refused(empty, monkeypatch, typed):
    monkeypatch.setenv("VIDCODEX_CACHE_GB", typed)
    with pytest.raises(InputError, match=f"VIDCODEX_CACHE_GB is '{typed}'"):
        memoize_texts(shout, ["a"], key="k")


def test_a_damaged_cache_is_named(empty):
    memoize_texts(shout, ["a"], key="k")
    (cache_folder("texts") / "cache.db").write_text("no database" * 100)
    with pytest.raises(VidcodexError, match="texts, which is safe to delete"):
        memoize_texts(shout, ["a"], key="k")

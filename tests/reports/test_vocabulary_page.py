import re

import pandas as pd
import pytest

import vidcodex
from factory import factory_rows
from helpers import write_table

pytestmark = pytest.mark.slow

HOSTILE = "</script><img src=x onerror=document.title='run'>"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    rows = [("x.mp4", "good", f"the cap is sealed {HOSTILE}"), *factory_rows()]
    write_table(
        folder / "t.csv", [(v, label.replace("good", "<b>good"), t) for v, label, t in rows]
    )
    (folder / "before.yaml").write_text("rename: {the label is crooked: skewed label}")
    vidcodex.discover(folder / "t.csv", out=folder, curation=folder / "before.yaml")
    return folder


@pytest.fixture
def page(browser, folder):
    page = browser.new_page()
    page.goto((folder / "vocabulary.html").as_uri())
    return page


def answer(page, query):
    page.fill("#query", query)
    return page.inner_text("#answer")


def test_it_says_what_became_of_a_phrase_or_row(page):
    assert "in the concept “skewed label”" in answer(page, "The label is crooked.")
    assert "only restates a label" in answer(page, "it is faulty")
    assert "no phrase of their own" in answer(page, "so it is")
    assert "Nothing in the table" in answer(page, "zebra")


def test_every_whole_sentence_gets_the_fate_of_its_row(page, folder):
    rows = pd.read_csv(folder / "rows.csv", keep_default_na=False)[1:30]
    assert rows["explanation"].str.contains(" and ").any()
    for text, concepts in zip(rows["explanation"], rows["concepts"], strict=True):
        first_line = answer(page, text.upper()).splitlines()[0]
        assert "; ".join(sorted(re.findall("“(.*?)”", first_line))) == concepts


def test_users_text_stays_text(page):
    assert HOSTILE in answer(page, "2")
    assert "<b>good" in page.inner_text("body")
    assert page.locator("img, b").count() == 0


def test_its_controls_save_a_curation_that_discovery_applies(page, folder):
    page.fill("#skewed-label .name", 'label: "askew" #1')
    page.check("#the-cap-has-a-crack .drop")
    page.select_option("#the-bottle-is-empty .merge", label="the neck leaks")
    page.select_option("#the-neck-leaks .merge", label="the cap is not sealed")
    with page.expect_download() as download:
        page.click("#save")
    vocabulary = vidcodex.discover(folder / "t.csv", curation=download.value.path())
    phrases = {concept.name: concept.phrases for concept in vocabulary.concepts}
    assert "the label is crooked" in phrases['label: "askew" #1']
    assert "the bottle is empty" in phrases["the cap is not sealed"]
    assert not any("the cap is cracked" in held for held in phrases.values())

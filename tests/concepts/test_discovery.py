import csv
import json
from random import Random

import pandas as pd
import pytest

import vidcodex
from factory import DEFECTS, KINDS, factory_rows
from helpers import command, write_table
from vidcodex.concepts import anchors, parse
from vidcodex.utils.cache import cache_folder

pytestmark = pytest.mark.slow


@pytest.fixture
def discover(tmp_path):
    def run(rows=None, curation="", header=("video", "label", "explanation"), **options):
        table = write_table(tmp_path / "t.csv", rows or factory_rows(), header)
        (tmp_path / "c.yaml").write_text(curation)
        return vidcodex.discover(table, out=tmp_path, curation=tmp_path / "c.yaml", **options)

    return run


def concept_of(vocabulary, phrase):
    return next((concept for concept in vocabulary.concepts if phrase in concept.phrases), None)


def kinds_in(concept):
    return {kind for kind, wordings in KINDS.items() if set(wordings) & set(concept.phrases)}


def test_a_two_label_corpus_gets_each_defect_named_and_no_mixed_concept(discover):
    vocabulary = discover()
    assert all(len(kinds_in(concept)) <= 1 for concept in vocabulary.concepts)
    assert set(DEFECTS) <= set().union(*map(kinds_in, vocabulary.concepts))
    assert "the cap has a crack" in concept_of(vocabulary, "the cap is cracked").phrases
    assert vocabulary.restatements == ["it is faulty", "it is good"]
    assert vocabulary.coverage >= 0.95


def test_a_label_of_five_clips_needs_two_that_agree_and_a_larger_one_three(discover):
    odd = ["a dog barks", "rain falls", "a bell rings"]
    rows = factory_rows(60) + [(f"l{n}.mp4", "faulty", "smoke rises") for n in range(2)]
    rows += [(f"s{n}.mp4", "jam", t) for n, t in enumerate(["the belt has stopped"] * 2 + odd)]
    rows = [(*row, "train") for row in rows]
    rows += [(f"t{n}.mp4", label, "", "test") for n, label in enumerate(["good", "faulty", "jam"])]
    vocabulary = discover(rows, header=("video", "label", "explanation", "split"))
    assert concept_of(vocabulary, "the belt has stopped").support == 2
    assert not any(concept_of(vocabulary, text) for text in ("smoke rises", *odd))


def test_row_order_does_not_matter(discover, tmp_path):
    def files(rows):
        discover(rows)
        return [(tmp_path / name).read_text() for name in ("concepts.json", "matrix.csv")]

    assert files(factory_rows()) == files(Random(0).sample(factory_rows(), 160))


def test_remembered_parses_and_vectors_change_nothing(discover, tmp_path, monkeypatch):
    def files(cache, *tables):
        (tmp_path / cache).mkdir()
        (tmp_path / cache / "parsers").symlink_to(cache_folder("parsers").resolve())
        monkeypatch.setenv("VIDCODEX_CACHE", str(tmp_path / cache))
        for rows in tables:
            discover(rows)
        return [(tmp_path / name).read_text() for name in ("concepts.json", "phrases.csv")]

    afresh = files("empty", factory_rows())
    assert files("filled", factory_rows()[::5], factory_rows()) == afresh
    monkeypatch.setattr(parse, "_parse", None)
    monkeypatch.setattr("vidcodex.concepts.encoder.as_graph", None)
    assert discover().concepts  # Neither is needed now.


def test_held_out_rows_teach_nothing_but_are_matched(discover):
    header = ("video", "label", "explanation", "split")
    held_out = [(f"t{n}.mp4", "good", "The cap has a small crack", "test") for n in range(30)]
    vocabulary = discover(factory_rows() + held_out, header=header)
    assert vocabulary.concepts == discover().concepts
    crack = vocabulary.concepts.index(concept_of(vocabulary, "the cap has a crack"))
    assert vocabulary.matrix[-1].nonzero()[0].tolist() == [crack]


def test_the_paths_for_large_corpora_give_the_same_kinds(discover, monkeypatch):
    monkeypatch.setattr(anchors, "MAX_ANCHORS", 20)
    monkeypatch.setattr(anchors, "MAX_FOLLOWERS", 4)
    monkeypatch.setattr(parse, "TEXTS_PER_TASK", 10)
    monkeypatch.setattr("vidcodex.utils.processes.is_our_process", True)
    monkeypatch.setattr(parse, "_cache_key", lambda params: "not seen before")
    vocabulary = discover()
    assert all(len(kinds_in(concept)) <= 1 for concept in vocabulary.concepts)
    assert set(DEFECTS) <= set().union(*map(kinds_in, vocabulary.concepts))


def test_the_papers_method_names_by_frequency_and_has_no_guards(discover):
    vocabulary = discover(params={"phrases.method": "paper", "concepts.method": "paper"})
    assert all(concept.name == concept.phrases[0] for concept in vocabulary.concepts)
    assert vocabulary.restatements == []


CURATION = """
rename:
  The cap isn't sealed.: bad seal
merge:
  - [the label is crooked, the bottle is empty]
split:
  - the lid is sealed
drop:
  - the cap is cracked
add:
  trouble at the neck: [the neck]
"""


@pytest.mark.parametrize("clips", [160, 300])
def test_a_curation_applies_and_survives_new_data(discover, clips):
    rows = factory_rows(clips)
    vocabulary = discover(rows, CURATION)
    assert concept_of(vocabulary, "the cap is not sealed").name == "bad seal"
    assert "the bottle is empty" in concept_of(vocabulary, "the label is crooked").phrases
    assert concept_of(vocabulary, "the lid is sealed").phrases == ["the lid is sealed"]
    assert concept_of(vocabulary, "the cap has a crack") is None
    added = concept_of(vocabulary, "the neck")
    assert added.id == "trouble-at-the-neck"
    assert added.support == sum("the neck" in text for *_, text in rows)


def test_a_pin_outlasts_pruning_and_rarity(discover):
    rows = [*factory_rows(), ("x.mp4", "good", "a moth circles the lamp")]
    vocabulary = discover(rows, "pin: a moth circles the lamp", params={"concepts.max_concepts": 2})
    assert [concept.name for concept in vocabulary.concepts][1:] == ["a moth circles the lamp"]


def test_a_restatement_can_be_pinned_and_a_shared_name_is_warned_of(discover, caplog):
    vocabulary = discover(curation="rename: {it is good: same, the cap is cracked: same}")
    assert concept_of(vocabulary, "it is good").name == "same"
    assert 'gives 2 concepts the name "same"' in caplog.text


def test_the_table_is_never_written_over(tmp_path):
    with pytest.raises(vidcodex.InputError, match="would write over"):
        vidcodex.discover(write_table(tmp_path / "rows.csv", factory_rows()), out=tmp_path)


def test_an_entry_that_matches_nothing_gets_the_nearest_phrases(discover, caplog):
    discover(curation="drop: the cap is crakced")
    assert (
        'matches no phrase of a training clip. The nearest are "the cap is cracked"' in caplog.text
    )


def test_each_phrase_and_row_has_a_fate(discover, tmp_path, caplog):
    extra = ["a moth circles the lamp", "hmm", "", "=1+1"]
    rows = [(f"x{n}.mp4", "good", text) for n, text in enumerate(extra)] + [("y.mp4", "", "no")]
    discover(rows + factory_rows(), "drop: the cap is cracked", params={"concepts.max_concepts": 3})
    fates = pd.read_csv(tmp_path / "phrases.csv", index_col="phrase")["fate"]
    assert fates["a moth circles the lamp"] == "too rare"
    assert fates["it is good"] == "restates a label"
    assert fates["the cap has a crack"] == "dropped by the curation"
    assert {"concept", "pruned"} < set(fates)
    listed = list(csv.DictReader((tmp_path / "rows.csv").read_text().splitlines()))
    assert [row["fate"] for row in listed[:3]] == [
        "no concept",
        "nothing extracted",
        "no explanation",
    ]
    assert listed[3]["explanation"] == "'=1+1"
    assert (listed[4]["row"], listed[4]["fate"]) == ("6", "left out: it has no label")
    assert "of the explained training clips have no concept" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "No training clip has an explanation"), ("it is good", "anything but its label")],
)
def test_explanations_that_say_nothing_are_refused(discover, text, message):
    with pytest.raises(vidcodex.InputError, match=message):
        discover([(video, label, text) for video, label, _ in factory_rows(10)])


def test_the_command_prints_the_funnel_and_writes_the_public_files(tmp_path):
    table = write_table(tmp_path / "t.csv", factory_rows())
    done = command("vidcodex", "discover", table, "--out", tmp_path / "out")
    content = json.loads((tmp_path / "out" / "concepts.json").read_text())
    matrix, ids = (
        pd.read_csv(tmp_path / "out" / "matrix.csv"),
        [c["id"] for c in content["concepts"]],
    )
    assert done.stdout.split()[:4] == ["Extraction", "Completion", "Grouping", "Pruning"]
    assert "leaked" not in done.stderr
    assert done.stdout.split()[7] == str(len(ids))
    assert list(matrix) == ["video", "clip_start_s", "clip_end_s", *ids]
    assert matrix[ids].sum().tolist() == [concept["support"] for concept in content["concepts"]]

import csv
import json

import pyarrow.parquet as pq
import pytest

from vidcodex import InputError
from vidcodex.scoring.records import WRITERS, Score, ShownConcept, require_writable, write_scores

LABELS = ["+1", "b"]
SCORES = [
    Score(video="gone.mp4", status="error", error="no file", model="m"),
    Score(
        video="=1+1.mp4",
        status="ok",
        model="m",
        label="+1",
        logit=-1.5,
        probabilities={"+1": 0.75, "b": 0.25},
        concepts=[ShownConcept("x", "@home", True, 0.9, 0.1, 2.0, 0.5, 1.0)],
    ),
]


def test_csv_is_flat_and_holds_no_formula(tmp_path):
    write_scores(SCORES, tmp_path / "s.csv", LABELS)
    failed, scored = csv.DictReader((tmp_path / "s.csv").read_text().splitlines())
    assert (failed["error"], failed["concept_1_name"]) == ("no file", "")
    columns = ["video", "label", "concept_1_name", "logit", "probability_b"]
    assert [scored[name] for name in columns] == ["'=1+1.mp4", "'+1", "'@home", "-1.5", "0.25"]


def test_a_name_or_number_that_starts_with_a_dash_can_still_be_joined_on(tmp_path):
    score = Score(video="-4xq.mp4", status="ok", model="m", label="-1", error="-1+A1")
    write_scores([score], tmp_path / "s.csv", LABELS)
    (row,) = csv.DictReader((tmp_path / "s.csv").read_text().splitlines())
    assert (row["video"], row["label"], row["error"]) == ("-4xq.mp4", "-1", "'-1+A1")


def test_parquet_and_jsonl_hold_the_same_records(tmp_path):
    for name in ("s.jsonl", "s.parquet"):
        write_scores(SCORES, tmp_path / name, LABELS)
    lines = [json.loads(line) for line in (tmp_path / "s.jsonl").read_text().splitlines()]
    failed, scored = pq.read_table(tmp_path / "s.parquet").to_pylist()
    assert lines[1]["concepts"][0]["name"] == "@home"
    assert scored == lines[1]
    assert failed["error"] == lines[0]["error"] == "no file"


@pytest.mark.parametrize("name", [f"s{ending}" for ending in WRITERS])
def test_earlier_scores_may_be_replaced_and_no_other_file(tmp_path, name):
    write_scores(SCORES, tmp_path / name, LABELS)
    require_writable(tmp_path / name)
    (tmp_path / name).write_text("video,label,explanation,clip_end_s,confidence")
    with pytest.raises(InputError, match="does not hold scores"):
        require_writable(tmp_path / name)

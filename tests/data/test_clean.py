import pytest

from helpers import write_table
from vidcodex import InputError
from vidcodex.data.clean import read_annotations
from vidcodex.data.validate import require_usable
from vidcodex.params import DataParams

HEADER = ("video", "label", "explanation", "split", "clip_start_s", "clip_end_s")
SOUND = [(f"{label}{n}.mp4", label, "why") for label in ("ball", "strike") for n in range(3)]


def read(tmp_path, rows, **params):
    table = write_table(tmp_path / "t.csv", [*rows, *SOUND], HEADER)
    return read_annotations(table, DataParams(**params))


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (("", "ball", "why"), "names no video"),
        (("x", "", "why"), "has no label"),
        (("x", "None", "why"), "data.ignore_labels"),
        (("x", "{odd}", "why"), "'{odd}' has fewer than 3 clips"),
        (("x", "ball", "why", "holdout"), "its split is 'holdout'"),
        (("x", "ball", "why", "", "1:75"), "clip_start_s is '1:75'"),
        (("x", "ball", "why", "", "1,500"), "clip_start_s is '1,500'"),
        (("x", "ball", "why", "", "4", "2"), "not after"),
        (("x", "ball", "why", "", "", "", "more"), "more values than the header"),
        (("x", "ball", "y" * 5001), "over 5000 characters"),
    ],
)
def test_a_bad_row_is_left_out_with_its_reason(tmp_path, row, reason):
    data = read(tmp_path, [row], ignore_labels=["none"])
    assert [drop.row for drop in data.dropped] == [2]
    assert reason in data.dropped[0].reason
    assert len(data.clips()) == 6


def test_spellings_of_one_label_or_path_are_joined(tmp_path):
    data = read(tmp_path, [("d\\x.mp4", "Strike ", "a"), ("./d/x.mp4", "STRIKE.", "b")])
    assert data.clips()["label"].value_counts().to_dict() == {"ball": 3, "strike": 4}


def test_the_majority_label_wins_and_a_tie_drops_the_clip(tmp_path):
    votes = [("x", "ball"), ("x", "strike"), ("x", "ball"), ("y", "ball"), ("y", "strike")]
    data = read(tmp_path, votes)
    assert [drop.row for drop in data.dropped] == [3, 5, 6]
    assert data.clips()["label"].value_counts().to_dict() == {"ball": 4, "strike": 3}


def test_a_split_mark_outlives_its_row(tmp_path):
    data = read(tmp_path, [("x", "none", "", "test"), ("x", "ball", "why")], ignore_labels=["none"])
    assert data.clips().query("video == 'x'")["split"].tolist() == ["test"]


def test_segments_of_one_video_are_separate_clips(tmp_path):
    rows = [("x", "ball", "", "", "0", "2 s"), ("x", "strike", "", "", "0:00:02", "0:04,5")]
    clips = read(tmp_path, rows).clips().query("video == 'x'")
    assert clips[["clip_end_s", "label", "explained"]].to_numpy().tolist() == [
        [2, "ball", False],
        [4.5, "strike", False],
    ]


def test_losing_a_large_share_stops_the_run_unless_it_was_asked_for(tmp_path):
    require_usable(read(tmp_path, [("x", "none")] * 9, ignore_labels=["none"]), for_training=False)
    with pytest.raises(InputError, match="9 of 15 rows cannot be used"):
        require_usable(read(tmp_path, [("x", "", "why")] * 9))


def test_a_column_of_ids_taken_for_labels_is_refused(tmp_path):
    with pytest.raises(InputError, match="602 labels, and the limit is 500"):
        read(tmp_path, [(n, n // 3) for n in range(1800)])


def test_outvoted_and_untouched_rows_do_not_stop_a_run(tmp_path):
    votes = [(n, label, "why") for n in range(20) for label in ("ball", "ball", "strike")]
    data = read(tmp_path, [*votes, *[("x", "", "")] * 40])
    require_usable(data, for_training=False)
    assert len(data.dropped) == 60

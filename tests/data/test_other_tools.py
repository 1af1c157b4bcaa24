"""The files of Label Studio, mmaction2 and SlowFast, shaped as those tools write them."""

import json

import pytest

from helpers import write_table
from vidcodex import InputError
from vidcodex.data.clip_keys import with_video_paths
from vidcodex.data.table import read_table
from vidcodex.params import Columns


def answer(name, **value):
    return {"from_name": name, "to_name": "video", "value": value}


def task(address, *annotations, **data):
    done = [a if isinstance(a, dict) else {"result": a} for a in annotations]
    return {"id": 1, "data": {"clip_file": address, **data}, "annotations": done}


def saved(tmp_path, tasks):
    (tmp_path / "export.json").write_text(json.dumps(tasks, indent=1))
    return tmp_path / "export.json"


def rows_of(table, folder=None, **columns):
    data = with_video_paths(read_table(table, Columns(**columns)), folder)
    return data.rows[["row", "video", "label", "explanation"]].to_numpy().tolist()


def test_each_annotator_gives_a_row_and_a_skip_gives_no_label(tmp_path):
    cat, dog = answer("pet", choices=["cat"]), answer("pet", choices=["dog"])
    skipped = {"was_cancelled": True, "result": [dog]}
    tasks = [
        task("/data/upload/3/0a1b2c3d-a.mp4", [cat, answer("seen", text=["It purrs."])], [dog]),
        task("/data/upload/3/1a1b2c3d-b.mp4", skipped, [cat], label="imported"),
        task("/data/upload/3/2a1b2c3d-c.mp4", skipped, pet="imported"),
        task("/data/local-files/?d=pets/my%20d.mp4") | {"predictions": [{"result": [dog]}]},
    ]
    assert rows_of(saved(tmp_path, tasks)) == [
        [2, "a.mp4", "cat", "It purrs."],
        [2, "a.mp4", "dog", ""],
        [3, "b.mp4", "cat", ""],
        [4, "c.mp4", "", ""],
        [5, "pets/my d.mp4", "", ""],
    ]


def test_the_user_chooses_between_two_questions(tmp_path):
    answers = [answer("pet", choices=["cat"]), answer("quality", choices=["good"])]
    table = saved(tmp_path, [task("a.mp4", answers)])
    with pytest.raises(InputError, match="could be the label: pet, quality"):
        rows_of(table)
    assert rows_of(table, label="pet") == [[2, "a.mp4", "cat", ""]]


def test_an_answer_about_a_span_is_not_the_whole_videos(tmp_path):
    answers = [answer("pet", choices=["cat"]), answer("sound", start=1, end=2, choices=["purr"])]
    data = read_table(saved(tmp_path, [task("a.mp4", answers)]), Columns())
    assert data.rows["label"].tolist() == ["cat"]
    assert "not: sound" in str(data.remarks[0])


@pytest.mark.parametrize(
    ("address", "file"),
    [
        ("/data/upload/3/0a1b2c3d-My_cat_2.mp4", "cats/My cat (2).mp4"),
        ("/data/upload/3/0a1b2c3d-a.mp4", "0a1b2c3d-a.mp4"),
        ("http://localhost:8080/data/upload/3/0a1b2c3d-a.mp4", "a.mp4"),
        ("/data/local-files/?d=pets/cats/a.mp4", "cats/a.mp4"),
    ],
)
def test_a_served_video_is_found_in_the_users_folder(tmp_path, address, file):
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).touch()
    header = ("annotation_id", "annotator", "choice", "id", "lead_time", "video")
    table = write_table(tmp_path / "t.csv", [(1, 1, "cat", 1, 4.2, address)], header)
    assert rows_of(table, tmp_path) == [[2, file, "cat", ""]]


def test_two_uploads_of_one_name_are_not_merged(tmp_path):
    rows = [(f"/data/upload/3/{n}a1b2c3d-a.mp4", "cat", "") for n in range(2)]
    assert rows_of(write_table(tmp_path / "t.csv", rows)) == []


def test_a_path_list_may_have_spaces_in_names_and_labels(tmp_path):
    lines = ["riding a bike/my clip 2.mp4 0", "", "b, c.AVI\tno fight", "d.mp4,7", "no ending 12"]
    (tmp_path / "train.csv").write_text("\r\n".join(lines))
    assert rows_of(tmp_path / "train.csv") == [
        [1, "riding a bike/my clip 2.mp4", "0", ""],
        [3, "b, c.AVI", "no fight", ""],
        [4, "d.mp4", "7", ""],
        [5, "no ending", "12", ""],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.mp4 1\nb.mp4 1 3 5", "Row 2 .* labels 1 3 5. A clip can have only one"),
        ("a.mp4 0.0 5.0 1", "Row 1 .* several numbers after its path: 0.0 5.0 1"),
        ("a.mp4 0.0 5.0 cat", "several numbers"),
        ("a.mp4 cat train\nb.mp4 dog Test", "end in the names of splits: test, train"),
        ("some/folder 163 1", "Folders of frames are not read"),
        ('id video_id frame_id path labels\na 0 0 a/1.jpg ""\na 0 1 a/2.jpg ""', "of frames"),
        ("movie,seen\na.mp4,It purrs.\nb.mp4,It barks.", "no 'video' column"),
        ("a.mp4,cat,It purrs.\nb.mp4,dog,It barks.", "no 'video' column"),
    ],
)
def test_a_list_of_another_kind_is_refused(tmp_path, text, message):
    (tmp_path / "list.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        rows_of(tmp_path / "list.txt")


@pytest.mark.parametrize(
    "labels", [["steam train", "toy train"], ["steam train", "eye test", "car", "1.5"]]
)
def test_a_label_may_end_like_a_split(tmp_path, labels):
    (tmp_path / "list.txt").write_text("".join(f"a.mp4 {label}\n" for label in labels))
    assert [row[2] for row in rows_of(tmp_path / "list.txt")] == labels

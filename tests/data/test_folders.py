"""A folder for each label, alone or with tables beside it."""

import json

import pytest

import vidcodex
from helpers import counting_images, write_table, write_video
from vidcodex import InputError
from vidcodex.data.clean import read_annotations
from vidcodex.params import DataParams
from vidcodex.pipeline.prepare import labelled_clips, prepare

CLIPS = [f"{label}/{label}{n}.mp4" for label in ("cat", "dog") for n in range(4)]


def make(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


def read(folder, field="label"):
    rows = read_annotations(folder, DataParams(), videos=folder).rows
    return dict(zip(rows["video"], rows[field], strict=True))


def report(folder):
    return repr(vidcodex.check(folder, text_only=True))


def test_each_folder_is_a_label_and_what_is_no_clip_is_passed_over(tmp_path):
    strays = ["cat/.x.mp4", ".trash/a.mp4", "cat/Thumbs.db", "cat/cat0.LRV", "test_notes.txt"]
    make(tmp_path, [*CLIPS, *strays, "dog/day 2/é.MOV", "loose.mp4"])
    assert read(tmp_path) == {clip: clip[:3] for clip in [*CLIPS, "dog/day 2/é.MOV"]}
    found = vidcodex.check(tmp_path, text_only=True)
    assert "loose.mp4: it is in no label's folder" in repr(found)
    assert "cat/Thumbs.db, cat/cat0.LRV, test_notes.txt" in repr(found)
    assert "Row" not in repr(found)
    assert found.to_dict()["dropped"][0]["video"] == "loose.mp4"


@pytest.mark.parametrize("path", ["{split}/{label}/{n}.mp4", "{label}/{split}/{n}.mp4"])
def test_folders_mark_splits_in_their_usual_spellings(tmp_path, path):
    splits = {"Training": "train", "valid": "val", "test_set": "test"}
    expected = {
        path.format(split=typed, label=label, n=n): (label, split)
        for typed, split in splits.items()
        for label in ("cat", "dog")
        for n in range(2)
    }
    labels, marks = (read(make(tmp_path, expected), field) for field in ("label", "marked"))
    assert {video: (labels[video], marks[video]) for video in labels} == expected


def test_train_may_be_a_label(tmp_path):
    make(tmp_path, [clip.replace("cat", "train") for clip in CLIPS])
    assert set(read(tmp_path).values()) == {"train", "dog"}
    assert set(read(tmp_path, "marked").values()) == {""}


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["notes.txt"], "no clip and no table"),
        (["a.mp4", "b.mp4"], "have no labels"),
        (["train/a.mp4", "test/b.mp4"], "have no labels"),
        (["cat/a/001.jpg", "dog/b/001.jpg"], "Folders of frames are not read"),
        ([f"clips/{clip}" for clip in CLIPS], "name .*clips instead"),
        (["train/cat/a.mp4", "extra/cat/b.mp4"], "splits, train, beside others: extra"),
    ],
)
def test_another_layout_is_told_its_remedy(tmp_path, names, message):
    with pytest.raises(InputError, match=message):
        report(make(tmp_path, names))


def test_a_table_without_labels_adds_to_the_clips(tmp_path):
    rows = [
        ("cat/cat0.mp4", "It purrs.", "sofa"),
        ("CAT1", "", "sofa"),
        ("C:\\clips\\dog\\dog0.mp4", "It barks.", ""),
        ("dog/dog1.mp4", "", ""),
        ("dog/deleted.mp4", "", ""),
        ("dog/mistyped.mp4", "It digs.", ""),
    ]
    write_table(make(tmp_path, CLIPS) / "why.csv", rows, ("video", "explanation", "group"))
    assert read(tmp_path) == {clip: clip[:3] for clip in CLIPS}
    explained = {video: text for video, text in read(tmp_path, "explanation").items() if text}
    assert explained == {"cat/cat0.mp4": "It purrs.", "dog/dog0.mp4": "It barks."}
    assert [video for video, g in read(tmp_path, "group").items() if g == "sofa"] == CLIPS[:2]
    dropped = vidcodex.check(tmp_path, text_only=True).dropped
    assert [(drop.row, drop.intended) for drop in dropped] == [(6, True), (7, False)]


def test_a_name_that_two_folders_hold_needs_its_label(tmp_path):
    make(tmp_path, [*CLIPS, "cat/1.mp4", "dog/1.mp4"])
    write_table(tmp_path / "explanations.csv", [("1.mp4", "", "Who?"), ("1.mp4", "dog", "Woof.")])
    assert read(tmp_path, "explanation")["dog/1.mp4"] == "Woof."
    assert "Row 2 of explanations.csv: 1.mp4 could be cat/1.mp4 or dog/1.mp4" in report(tmp_path)


def test_a_label_that_is_not_its_folders_wins_with_a_warning(tmp_path):
    write_table(make(tmp_path, CLIPS) / "explanations.csv", [("cat0.mp4", "dog", "Woof.")])
    assert read(tmp_path) == {clip: clip[:3] for clip in CLIPS} | {"cat/cat0.mp4": "dog"}
    assert "Row 2 of explanations.csv: its label is not its folder's" in report(tmp_path)


@pytest.mark.parametrize("header", [("video", "explanation"), ("video", "label", "explanation")])
def test_a_table_that_is_only_begun_changes_nothing(tmp_path, header):
    write_table(make(tmp_path, CLIPS) / "explanations.csv", [], header)
    assert list(read(tmp_path)) == CLIPS


def test_a_table_of_labels_lists_all_the_clips_and_the_rest_are_mentioned(tmp_path):
    write_table(make(tmp_path, CLIPS) / "week1.csv", [(c, c[:3], "why") for c in CLIPS[1:]])
    assert list(read(tmp_path)) == CLIPS[1:]
    assert "and not cat/cat0.mp4" in report(tmp_path)


def test_folders_that_are_not_the_tables_labels_add_no_clip(tmp_path):
    rows = [(clip, "ab"[n % 2], "why") for n, clip in enumerate(CLIPS[:6])]
    write_table(make(tmp_path, CLIPS) / "explanations.csv", rows)
    assert read(tmp_path) == {video: label for video, label, _ in rows}


def test_a_models_scores_are_never_taken_for_labels(tmp_path):
    rows = [(clip, "ok", "abc", "dog", 0.9) for clip in CLIPS]
    header = ("video", "status", "model", "label", "confidence")
    write_table(make(tmp_path, CLIPS) / "scores.csv", rows, header)
    assert read(tmp_path) == {clip: clip[:3] for clip in CLIPS}


@pytest.mark.parametrize("in_each_split", [True, False])
def test_a_hugging_face_folder_keeps_its_splits(tmp_path, in_each_split):
    expected = {f"{split}/{n}.mp4": split for split in ("train", "test") for n in range(4)}
    make(tmp_path, expected)
    for video in expected:
        home, name = video.split("/") if in_each_split else ("", video)
        with (tmp_path / home / "metadata.jsonl").open("a") as file:
            file.write(json.dumps({"file_name": name, "label": int(video[-5]) % 2}) + "\n")
    assert read(tmp_path, "marked") == expected


@pytest.mark.parametrize("name", ["{}.csv", "k400_{}_list_videos.txt"])
def test_a_path_list_for_each_split_marks_it(tmp_path, name):
    make(tmp_path, CLIPS)
    for split, clips in (("train", CLIPS[::2]), ("test", CLIPS[1::2])):
        lines = (f"{clip} {int('dog' in clip)}\n" for clip in clips)
        (tmp_path / name.format(split)).write_text("".join(lines))
    assert read(tmp_path, "marked") == dict(zip(CLIPS, ["train", "test"] * 4, strict=True))


def test_a_clip_that_cannot_be_read_is_named_once(tmp_path):
    make(tmp_path, CLIPS[:1])
    assert "\n  cat/cat0.mp4: " in (text := repr(vidcodex.check(tmp_path, preset="fast")))
    assert text.count("cat0.mp4") == 1


@pytest.mark.slow
@pytest.mark.parametrize("place", ["model", "clips/model", "clips"])
def test_a_project_picks_up_clips_that_come_later_wherever_it_lies(tmp_path, place):
    names = [f"{label}/{n}.mp4" for n in range(7) for label in ("cat", "dog")]
    folder = make(tmp_path / "clips", names)
    for number, name in enumerate(names):
        write_video(folder / name, counting_images(10 + number))
    project = vidcodex.init(tmp_path / place, annotations=folder, preset="fast")
    prepare(project.layout, project.params)
    make(project.folder, ["mlruns/0/a.gif"])
    write_video(folder / "cat/new.mp4", counting_images(30))
    write_table(folder / "explanations.csv", [("new.mp4", "It purrs.")], ("video", "explanation"))
    prepare(project.layout, project.params)
    clips = labelled_clips(project.layout).set_index("video")
    assert clips["label"].to_dict() == {name: name[:3] for name in [*names, "cat/new.mp4"]}
    assert list(clips.index[clips["explained"]]) == ["cat/new.mp4"]

"""A folder for each label, alone or with tables beside it."""

import json

import pytest

import vidcodex
from helpers import counting_images, write_table, write_video
from vidcodex import InputError
from vidcodex.data.clean import read_annotations
from vidcodex.params import Columns, DataParams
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
    make(
        tmp_path,
        [*CLIPS, *strays, "dog/day 2/é.MOV", "loose.mp4", "dog/@eaDir/dog0.mp4/preview.mp4"],
    )
    assert read(tmp_path) == {clip: clip[:3] for clip in [*CLIPS, "dog/day 2/é.MOV"]}
    found = vidcodex.check(tmp_path, text_only=True)
    assert "loose.mp4: it is in no label's folder" in repr(found)
    assert "cat/Thumbs.db, cat/cat0.LRV, dog/@eaDir, test_notes.txt" in repr(found)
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
        ([f"{top}01/{c}" for top in ("train", "test") for c in CLIPS], "If they are cat, dog: "),
        ([f"cam{n}/{clip}" for n in (1, 2) for clip in CLIPS], "If they are cam1, cam2: "),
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


@pytest.mark.parametrize("name", ["explanations-1.csv", "Explanations (1).csv", "explain_next.csv"])
def test_several_tables_of_explanations_join_the_folders(tmp_path, name):
    make(tmp_path, CLIPS)
    write_table(tmp_path / "explanations.csv", [(c, "sofa") for c in CLIPS[:2]], ("video", "group"))
    rows = [(CLIPS[0], "cat", "learn", "It purrs."), (CLIPS[4], "dog", "measure", "")]
    write_table(tmp_path / name, rows, ("video", "label", "purpose", "explanation"))
    write_table(tmp_path / "explanations2.csv", [(CLIPS[0], "It naps.")], ("video", "explanation"))
    data = read_annotations(tmp_path, DataParams(), videos=tmp_path)
    clips = data.clips()
    assert (clips["video"].tolist(), data.dropped, data.notes) == (CLIPS, (), ())
    assert clips["video"][clips["group"] == "sofa"].tolist() == CLIPS[:2]
    assert data.explanations().to_numpy().tolist() == [[0, "It naps."], [0, "It purrs."]]


@pytest.mark.parametrize("label", ["cat", ""])
def test_an_unexplained_row_does_not_undo_a_corrected_label(tmp_path, label):
    write_table(make(tmp_path, CLIPS) / "explanations.csv", [(CLIPS[0], "dog", "Woof.")])
    write_table(tmp_path / "explain_next.csv", [(CLIPS[0], label, "")])
    assert read(tmp_path) == {clip: clip[:3] for clip in CLIPS} | {CLIPS[0]: "dog"}


def test_explanations_of_trains_alone_join_the_folders(tmp_path):
    make(tmp_path, clips := [clip.replace("cat", "train") for clip in CLIPS])
    write_table(tmp_path / "explanations.csv", [(clips[0], "train", "It is on rails.")])
    assert read(tmp_path) == {clip: clip.partition("/")[0] for clip in clips}


def test_a_table_may_list_clips_in_any_layout(tmp_path):
    rows = [(f"{top}/{c}", c[:3], "") for top in ("train", "test", "extra") for c in CLIPS]
    write_table(make(tmp_path, [row[0] for row in rows]) / "all.csv", rows)
    assert read(tmp_path) == {video: label for video, label, _ in rows}


def test_one_labelled_row_says_that_the_top_folders_are_the_labels(tmp_path):
    make(tmp_path, clips := [c.replace("/", f"/day{n}/") for c in CLIPS for n in (1, 2)])
    write_table(tmp_path / "explanations.csv", [(clips[0], "cat")], ("video", "label"))
    assert read(tmp_path) == {clip: clip[:3] for clip in clips}


def test_a_table_of_no_clips_is_passed_over_unless_it_should_explain_them(tmp_path):
    write_table(make(tmp_path, CLIPS) / "classes.csv", [(0, "cat"), (1, "dog")], ("id", "name"))
    assert list(read(tmp_path)) == CLIPS
    assert "classes.csv has no 'video' column, and is passed over" in report(tmp_path)
    with pytest.raises(InputError, match="no 'nmae' column"):
        read_annotations(tmp_path, DataParams(columns=Columns(video="nmae")))
    (tmp_path / "classes.csv").rename(tmp_path / "explanations-1.csv")
    with pytest.raises(InputError, match="Rename the column"):
        read(tmp_path)


def test_a_list_without_labels_is_named_and_so_are_its_clips(tmp_path):
    make(tmp_path, CLIPS)
    lines = (f"{clip} {int('dog' in clip)}\n" for clip in CLIPS[1:])
    (tmp_path / "trainlist01.txt").write_text("".join(lines))
    (tmp_path / "testlist01.txt").write_text(CLIPS[0])
    assert "and not cat/cat0.mp4" in report(tmp_path)
    assert "Passed over: testlist01.txt" in report(tmp_path)


def test_lists_of_several_ways_to_split_are_told_to_keep_one(tmp_path):
    for way, names in ((1, ("train", "val")), (2, ("val", "train"))):
        for split, clips in zip(names, (CLIPS[::2], CLIPS[1::2]), strict=True):
            lines = (f"{clip} {int('dog' in clip)}\n" for clip in clips)
            (tmp_path / f"ucf101_{split}_split_{way}_videos.txt").write_text("".join(lines))
    with pytest.raises(InputError, match="Keep one split's lists, such as ucf101_train_split_1"):
        read(make(tmp_path, CLIPS))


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

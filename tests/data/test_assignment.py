"""Splits by name alone. Those that need videos are in test_copies.py."""

import numpy as np
import pandas as pd
import pytest

import vidcodex
from runs import in_test, run, splits, table
from vidcodex.data.split_file import read_splits

NAMES = [f"videos/{n}.mp4" for n in range(200)]


def test_each_label_gives_its_share_in_any_order_of_rows(tmp_path):
    rows = table(NAMES, labels="aaaaaabbbc")
    found = vidcodex.check(rows, text_only=True)
    assert found.splits["test"].to_dict() == {"a": 24, "b": 12, "c": 4}
    assert not found.splits["val"].any()
    listed = found.to_dict()["splits"]
    assert listed == vidcodex.check(rows[::-1], text_only=True).to_dict()["splits"]
    assert {clip["video"]: clip["split"] for clip in listed} == splits(run(tmp_path, rows))
    assert listed[0] | {"split": ""} == {
        "video": "videos/0.mp4",
        "clip_start_s": None,
        "clip_end_s": None,
        "split": "",
    }


def test_groups_of_many_sizes_stay_whole_and_every_label_is_tested(tmp_path):
    groups = [f"Game {int(n**0.7)}" if n % 2 else f"game {int(n**0.7)}" for n in range(200)]
    clips = run(tmp_path, table(NAMES, labels="abcde", group=groups)).clips()
    assert clips["group"].nunique() == 41
    assert (clips.groupby("group")[["split", "fold"]].nunique() == 1).all(axis=None)
    assert clips["label"][clips["split"] == "test"].value_counts().between(7, 9).sum() == 5


def test_two_groups_a_label_are_enough_for_a_test_split(tmp_path):
    data = run(tmp_path, table(NAMES[:40], group=list("wxyz") * 10))
    assert data.clips().value_counts(["label", "split"]).tolist() == [10] * 4


def test_a_large_table_has_a_validation_split_which_stays_as_it_grows(tmp_path):
    before = splits(run(tmp_path, table([f"{n}.mp4" for n in range(3000)])))
    assert pd.Series(before).value_counts().to_dict() == {"train": 1950, "test": 600, "val": 450}
    assert before.items() <= splits(run(tmp_path, table([f"{n}.mp4" for n in range(4000)]))).items()


def test_a_table_that_marks_its_test_clips_gets_no_others(tmp_path):
    for count in (100, 200):
        rows = table(NAMES, split=["test"] * 10 + [""] * 190)[:count]
        assert in_test(run(tmp_path, rows)) == set(NAMES[:10])


def test_a_group_whose_marks_disagree_is_left_out_whole(tmp_path):
    marks = ["train", "test", ""] + ["train"] * 7
    data = run(tmp_path, table(NAMES[:10], labels="a", group=list("ggghhhhhhh"), split=marks))
    assert [drop.row for drop in data.dropped] == [2, 3, 4]
    assert "the rows of g give it different splits" in data.dropped[0].reason


@pytest.mark.parametrize("others", ["", "train"])
def test_marking_two_rows_moves_those_two_and_says_so(tmp_path, others):
    rows = table(NAMES, split=others)
    before = in_test(run(tmp_path, rows))
    assert len(before) == 40
    two = [name for name in NAMES if name not in before][:2]
    rows.loc[rows["video"].isin(two), "split"] = "test"
    after = run(tmp_path, rows)
    assert in_test(after) == before | set(two)
    (told,) = after.notes
    assert "it was trained on, and is a test clip from now on" in told.text
    assert [place.row for place in told.places] == [NAMES.index(name) + 2 for name in two]
    again = run(tmp_path, rows)
    assert (in_test(again), again.notes) == (in_test(after), ())


def test_a_test_clip_trains_only_once_it_is_marked_itself(tmp_path):
    rows = table(NAMES, group=[n // 2 for n in range(200)], split="")
    before = in_test(run(tmp_path, rows))
    one, its_pair = rows.index[rows["video"].isin(before)][:2]
    rows.loc[one, "split"] = "train"
    after = run(tmp_path, rows)
    assert splits(after)[NAMES[one]] == "train"
    assert "it was a test clip, and is no longer one" in str(after.notes[0])
    assert [drop.video for drop in after.dropped] == [NAMES[its_pair]]


def test_a_new_batch_with_marks_moves_no_earlier_clip(tmp_path):
    rows = table(NAMES, group=NAMES)
    before = splits(run(tmp_path, rows.assign(group=range(200))))
    tested = next(n for n, name in enumerate(NAMES) if before[name] == "test")
    batch = table(["x", "y", "z"], split=["test", "train", "train"], group=["gx", "gy", tested])
    after = run(tmp_path, pd.concat([rows.assign(group=range(200)), batch]))
    assert splits(after) == before | {"x": "test", "y": "train"}
    assert f"its group, {tested}, is in the test split" in after.dropped[0].reason


@pytest.mark.parametrize("spelling", ["{}.mp4", "/gone/away/{}.mp4", "videos/{}", "v2/{}.MOV"])
def test_another_spelling_of_the_paths_moves_no_clip(tmp_path, spelling):
    run(tmp_path, table(NAMES[150:]))  # So the splits are not those of a first draw.
    before = list(splits(run(tmp_path, table(NAMES))).values())
    after = run(tmp_path, table([spelling.format(n) for n in range(200)]))
    assert list(splits(after).values()) == before
    assert len(read_splits(tmp_path / "splits.csv")) == 200


def test_a_name_without_its_ending_finds_its_clip_among_namesakes(tmp_path):
    names = [f"{week}/a/b/c/d/{n}" for week in ("w1", "w2") for n in range(50)]
    run(tmp_path, table([f"{name}.mp4" for name in names[:50:2] + names[75:]]))
    before = list(splits(run(tmp_path, table([f"{name}.mp4" for name in names]))).values())
    assert before[:50] != before[50:]
    assert list(splits(run(tmp_path, table(names[50:]))).values()) == before[50:]


def test_rows_marked_train_are_not_drawn_while_unmarked_ones_will_do(tmp_path):
    tested = in_test(run(tmp_path, table(NAMES, split=["train"] * 110 + [""] * 90)))
    assert (len(tested), tested & set(NAMES[:110])) == (40, set())


def test_most_of_a_label_trains_even_if_it_then_has_no_test_clip(tmp_path):
    rows = pd.concat([table(NAMES), table(list("vwxyz"), labels="c", group="old")])
    before = in_test(run(tmp_path, rows))
    batch = table([f"new{n}" for n in range(36)], labels="c", group="new")
    assert in_test(run(tmp_path, pd.concat([rows, batch]))) == before


def test_a_new_camera_trains_once_test_has_its_share_and_a_new_label_is_tested(tmp_path):
    rows = table(NAMES)
    before = in_test(run(tmp_path, rows))
    for camera in ("east", "west"):
        rows = pd.concat([rows, table([f"{camera}{n}" for n in range(36)], group=camera)])
        assert in_test(run(tmp_path, rows)) == before
    rows = pd.concat([rows, table([f"new{n}" for n in range(10)], labels="c")])
    assert len(in_test(run(tmp_path, rows)) - before) == 2


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_whatever_the_edits_no_clip_changes_sides_unless_it_is_marked(tmp_path, seed):
    rng, is_test = np.random.default_rng(seed), {}
    for _ in range(3):
        videos = rng.choice(NAMES[:40], 30, replace=False)
        groups = rng.choice(["", *"ghijk"], 30, p=[0.5] + [0.1] * 5)
        marks = rng.choice(["", "train", "val", "test"], 30, p=[0.91] + [0.03] * 3)
        data = run(tmp_path, rows := table(videos, group=groups, split=marks))
        for video, split in splits(data).items():
            if is_test.get(video, split == "test") != (split == "test"):
                assert (marks[videos == video] == "test") == (split == "test")
                assert marks[videos == video] != ""
            is_test[video] = split == "test"
        assert (data.clips().groupby("group")["split"].nunique() == 1).all()
        assert splits(run(tmp_path, rows)) == splits(data)


def test_the_file_keeps_text_as_text_and_reads_as_a_spreadsheet_saves_it(tmp_path):
    rows = table(["=1+1.mp4", "-x.mp4", "a,b.mp4", *NAMES], group=["@a", "007", *[""] * 201])
    run(tmp_path, rows)
    written, path = read_splits(path := tmp_path / "splits.csv"), path
    assert {"=1+1.mp4", "-x.mp4", "a,b.mp4"} < set(written["video"])
    assert set(written["group"]) == {"@a", "007", ""}
    assert "'=1+1.mp4" in path.read_text()
    cells = pd.read_csv(path, dtype=str)
    cells = cells.assign(split=cells["split"].str.title())
    cells.to_csv(path, sep=";", index=False, encoding="utf-8-sig", lineterminator="\r\n")
    assert read_splits(path).equals(written)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("video,split\na.mp4,test\n", "no 'content' column"),
        ("video,split,content\n<<<<<<< HEAD\na.mp4,test,\n", "Row 2: its split is ''"),
    ],
)
def test_a_file_that_cannot_be_read_stops_the_run_and_is_kept(tmp_path, text, cause):
    (tmp_path / "splits.csv").write_text(text)
    with pytest.raises(vidcodex.InputError, match=cause):
        run(tmp_path, table(NAMES))
    assert (tmp_path / "splits.csv").read_text() == text

from itertools import combinations

import pytest

from runs import run, table


def segments(recordings, count, *, seconds=2, every=2, offset=0, **columns):
    videos = [f"cam{video}.mp4" for video in range(recordings) for _ in range(count)]
    starts = [offset + n * every for n in range(count)] * recordings
    ends = [start + seconds for start in starts]
    return table(videos, clip_start_s=starts, clip_end_s=ends, **columns)


def by_clip(data):
    return data.clips().set_index(["video", "clip_start_s"])["split"]


def test_with_enough_recordings_each_stays_in_one_split(tmp_path):
    data = run(tmp_path, segments(30, 6))
    assert (data.clips().groupby("video")["split"].nunique() == 1).all()
    assert not data.dropped


def test_the_users_own_groups_are_never_divided(tmp_path):
    assert run(tmp_path, segments(1, 100, group="monday")).clips()["split"].nunique() == 1


@pytest.mark.parametrize(("recordings", "every"), [(1, 1), (2, 2), (3, 5)])
def test_few_recordings_are_split_in_time_with_gaps_and_it_says_so(tmp_path, recordings, every):
    data = run(tmp_path, segments(recordings, 150, every=every))
    assert set(data.clips()["split"]) == {"train", "test"}
    assert "blocks of 16 s, with gaps of 2 s" in str(data.notes[0])
    assert len(data.dropped) < 0.2 * recordings * 150
    for a, b in combinations(data.clips().itertuples(), 2):
        other_folds = a.fold != b.fold and min(a.fold, b.fold) >= 0
        if a.video == b.video and (a.split != b.split or other_folds):
            assert b.clip_start_s - a.clip_end_s >= 2


def test_more_segments_move_no_clip_and_nor_does_the_twentieth_recording(tmp_path):
    before = by_clip(run(tmp_path, segments(19, 20)))
    after = by_clip(run(tmp_path, segments(25, 22)))
    assert before.equals(after[before.index])
    divided = after.groupby("video").nunique() > 1
    assert divided.any()
    assert not divided[[f"cam{n}.mp4" for n in range(19, 25)]].any()


def test_segments_that_are_cut_anew_train_on_no_second_that_was_tested(tmp_path):
    tested = run(tmp_path, segments(1, 150)).clips().query("split == 'test'")
    again = run(tmp_path, segments(1, 40, seconds=7, every=7, offset=0.5)).clips()
    assert set(again["split"]) == {"train", "test"}
    for clip in again.query("split == 'train'").itertuples():
        starts_before = tested["clip_start_s"] < clip.clip_end_s
        assert not (starts_before & (tested["clip_end_s"] > clip.clip_start_s)).any()


def test_the_user_may_mark_the_last_part_of_a_recording_as_test(tmp_path):
    found = by_clip(run(tmp_path, segments(1, 60, split=[""] * 50 + ["test"] * 10)))["cam0.mp4"]
    assert found.index[found == "test"].tolist() == list(range(100, 120, 2))
    assert found.index[found == "train"].tolist() == list(range(0, 98, 2))

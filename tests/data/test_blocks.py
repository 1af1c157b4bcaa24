from itertools import combinations

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from vidcodex.data.validate import usable_annotations
from vidcodex.params import DataParams


def split(recordings, segments, *, seconds=2, every=2, **columns):
    rows = [
        (f"cam{video}.mp4", "ab"[n % 2], "why", n * every, n * every + seconds)
        for video in range(recordings)
        for n in range(segments)
    ]
    names = ["video", "label", "explanation", "clip_start_s", "clip_end_s"]
    return usable_annotations(
        pd.DataFrame(rows, columns=names).assign(**columns), None, DataParams()
    )


def test_with_enough_recordings_each_stays_in_one_split():
    data = split(30, 6)
    assert (data.clips().groupby("video")["split"].nunique() == 1).all()
    assert not data.dropped


def test_the_users_own_groups_are_never_divided():
    assert split(1, 100, group="monday").clips()["split"].nunique() == 1


@settings(max_examples=10)
@given(st.integers(1, 3), st.sampled_from([1, 2, 5]))
def test_few_recordings_are_split_in_time_with_gaps_and_it_says_so(recordings, every):
    data = split(recordings, 150, every=every)
    assert set(data.clips()["split"]) == {"train", "val", "test"}
    assert "blocks of 16 s, with gaps of 2 s" in str(data.notes[0])
    assert len(data.dropped) < 0.2 * recordings * 150
    for a, b in combinations(data.clips().itertuples(), 2):
        if a.video == b.video and a.split != b.split:
            assert b.clip_start_s - a.clip_end_s >= 2


def test_more_segments_move_no_clip():
    before, after = (split(2, n).clips().set_index(["video", "clip_start_s"]) for n in (60, 200))
    kept = before.index.intersection(after.index)
    assert len(kept) >= len(before) - 2
    assert before["split"][kept].equals(after["split"][kept])


def test_the_user_may_mark_the_last_part_of_a_recording_as_test():
    clips = split(1, 60, split=[""] * 50 + ["test"] * 10).clips().set_index("clip_start_s")
    assert clips.index[clips["split"] == "test"].tolist() == list(range(100, 120, 2))
    assert 98 not in clips.index
    assert set(clips["split"]) == {"train", "val", "test"}

from itertools import repeat

import pandas as pd
import pytest

from helpers import counting_images, write_table, write_video
from vidcodex import InputError
from vidcodex.params import Columns
from vidcodex.scoring.inputs import find_clips


@pytest.fixture
def video(tmp_path):
    return write_video(tmp_path / "long.mp4", counting_images(35))


def spans(inputs, **options):
    return [(j.clip.start_s, j.clip.end_s) for j in find_clips(inputs, Columns(), **options)]


def test_a_table_gives_each_clip_once_in_order_and_a_bad_row_fails_alone(tmp_path, video):
    rows = [("long", "2", "3"), ("long", "soon", ""), ("long.mp4", "2.0", "3"), ("long", "", "")]
    table = write_table(tmp_path / "t.csv", rows, ("Video", "clip_start_s", "clip_end_s"))
    segment, bad, whole = find_clips(table, Columns())
    assert (segment.name, segment.clip.video, segment.clip.start_s) == ("long.mp4", video, 2)
    assert bad.problem.startswith("row 3: its clip_start_s is 'soon'")
    assert (whole.clip.start_s, whole.clip.end_s) == (None, None)


@pytest.mark.parametrize("column", ["video", "url"])
def test_a_column_may_be_named_as_in_training(tmp_path, video, column):
    trained = Columns(video="url", clip_start_s="t0", clip_end_s="t1", label="answer")
    (job,) = find_clips(pd.DataFrame({column: ["long"], "t0": 2}), trained, videos=tmp_path)
    assert (job.clip.video, job.clip.start_s) == (video, 2)


def test_windows_cover_the_video_and_are_equally_long(video):
    assert spans(video, window_s=1.5) == [(0, 1.5), (1.5, 3), (2, 3.5)]
    assert spans(video, window_s=2.5, step_s=0.5) == [(0, 2.5), (0.5, 3), (1, 3.5)]
    assert spans([video, video.with_name("gone.mp4")], window_s=9) == [(None, None)] * 2


@pytest.mark.parametrize("options", [{"window_s": 0}, {"window_s": 1, "step_s": -1}, {"step_s": 1}])
def test_a_window_that_cannot_be_walked_is_refused(video, options):
    with pytest.raises(InputError, match="window"):
        spans(video, **options)


def find_videos(inputs):
    return [job.clip.video for job in find_clips(inputs, Columns())]


def test_folders_give_their_videos_in_order_and_named_files_are_kept(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ("b.MP4", "a.mov", "sub/c.avi", "notes.txt", "._a.mov"):
        (tmp_path / name).touch()
    found = find_videos([tmp_path / "named.bin", tmp_path])
    assert [path.name for path in found] == ["named.bin", "a.mov", "b.MP4", "c.avi"]


@pytest.mark.parametrize("storage", ["", "file://"])
def test_a_scan_says_how_many_files_it_passed_over(tmp_path, caplog, storage):
    for name in ("sub", "empty"):
        (tmp_path / name).mkdir()
    (tmp_path / "a.mp4").touch()
    assert (len(find_videos(f"{storage}{tmp_path}")), caplog.text) == (1, "")
    for name in ("b.R3D", "sub/c.r3d", "sub/README", ".d.mp4"):
        (tmp_path / name).touch()
    assert len(find_videos(f"{storage}{tmp_path}")) == 1
    (message,) = caplog.messages
    assert f"Passed over 4 files in {storage}{tmp_path}: 2 .r3d, 1 hidden, 1 with no" in message


def test_linked_folders_are_followed_once(tmp_path):
    for name in ("clips", "camera"):
        (tmp_path / name).mkdir()
    (tmp_path / "camera" / "a.mp4").touch()
    (tmp_path / "clips" / "linked").symlink_to(tmp_path / "camera")
    (tmp_path / "camera" / "back").symlink_to(tmp_path / "clips")
    assert find_videos(tmp_path / "clips") == [tmp_path / "clips" / "linked" / "a.mp4"]


def test_clips_are_found_as_they_are_needed(tmp_path, video):
    assert next(find_clips(repeat(video), Columns())).clip.video == video
    assert next(find_clips(repeat(video), Columns(), window_s=1)).clip.end_s == 1


def test_a_folder_with_no_videos_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no videos"):
        find_videos(tmp_path)

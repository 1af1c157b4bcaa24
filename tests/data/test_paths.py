import pandas as pd
import pytest

from vidcodex.data.clip_keys import with_video_paths
from vidcodex.data.table import read_table
from vidcodex.params import Columns


def resolved(folder, *typed):
    frame = pd.DataFrame({"video": typed, "label": "x", "explanation": ""})
    data = with_video_paths(read_table(frame, Columns()), folder)
    return data.rows["video"].tolist(), [drop.reason for drop in data.dropped]


@pytest.mark.parametrize(
    "typed",
    [
        "café 1.2.MP4",
        "café 1.2",
        "Cafe\u0301 1.2.mp4",
        ".\\café 1.2.MP4",
        "C:\\Users\\me\\café 1.2.MP4",
        "/Users/nobody/clips/café 1.2.MP4",
        "https://example.com/batch/caf%C3%A9%201.2.MP4?signature=a/b#t=3",
        "s3://bucket/café 1.2.MP4",
    ],
)
def test_each_way_to_name_a_file_finds_it(tmp_path, typed):
    for name in ("café 1.2.MP4", "café 1.2.json"):
        (tmp_path / name).touch()
    assert resolved(tmp_path, typed) == (["café 1.2.MP4"], [])


def test_a_name_that_fits_two_files_is_not_guessed(tmp_path):
    for name in ("a.mp4", "a.mkv"):
        (tmp_path / name).touch()
    assert resolved(tmp_path, "a", "a.mp4") == (["a.mp4"], ["a could be a.mkv or a.mp4"])


def test_addresses_of_different_videos_are_not_merged_but_signatures_are():
    same = ["https://example.com/a.mp4?key=1", "https://example.com/a.mp4?key=2"]
    different = [f"https://example.com/{path}" for path in ("1/b.mp4", "2/b.mp4", "v?i=1", "v?i=2")]
    videos, reasons = resolved(None, *same, *different, "s3://one/c.mp4", "s3://two/c.mp4")
    assert (videos, len(reasons)) == (["a.mp4"] * 2, 6)


def test_another_machines_path_is_cut_to_the_longest_tail_that_is_there(tmp_path):
    for name in (names := ["cat/0.mp4", "dog/0.mp4", "0.mp4"]):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    typed = ["/gone/cat/0.mp4", "D:\\gone\\dog\\0", "/gone/bird/0.mp4"]
    assert resolved(tmp_path, *typed) == (names, [])


def test_with_no_folder_to_look_in_paths_that_share_a_name_stay_apart():
    typed = ["/gone/cat/0.mp4", "/gone/dog/0.mp4"]
    assert resolved(None, *typed, "/gone/dog/1.mp4") == ([*typed, "1.mp4"], [])

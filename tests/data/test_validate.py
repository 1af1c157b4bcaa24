import shutil

import av
import pandas as pd
import pytest

import vidcodex
from helpers import counting_images, write_table, write_video

HEADER = ("video", "label", "explanation", "split", "clip_start_s", "clip_end_s")
SPLITS = ["train"] * 5 + ["val", "test"]


@pytest.fixture
def sound(tmp_path):
    """Fourteen rows with nothing wrong."""
    rows = [(f"{n}.mp4", ("ball", "strike")[n % 2], "why", SPLITS[n // 2]) for n in range(14)]
    for n, row in enumerate(rows):
        write_video(tmp_path / row[0], counting_images(10 + n))
    return rows


def check(tmp_path, rows, /, **options):
    return vidcodex.check(write_table(tmp_path / "t.csv", rows, HEADER), **options)


def remux(source, target):
    with av.open(source) as old, av.open(target, "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for packet in (packet for packet in old.demux() if packet.size):
            packet.stream = stream
            new.mux(packet)


def test_a_sound_table_gets_its_counts_and_an_estimate_and_no_complaint(tmp_path, sound):
    found = check(tmp_path, sound)
    assert found.splits.loc["ball"].tolist() == [5, 1, 1]
    assert found.dropped == found.warnings == found.obstacles == []
    assert "should take about" in repr(found)


def test_every_problem_is_reported_at_once_by_row(tmp_path, sound):
    (tmp_path / "text.mp4").write_text("not a video")
    remux(tmp_path / "0.mp4", tmp_path / "leak.mkv")
    for copy, original in (("twin.mp4", "2.mp4"), ("rival.mp4", "4.mp4")):
        shutil.copy(tmp_path / original, tmp_path / copy)
    cut = write_video(tmp_path / "cut.mp4", counting_images(40), options={"movflags": "faststart"})
    cut.write_bytes(cut.read_bytes()[:-300])
    faults = {
        ("gone.mp4", "ball", "why"): ("left out", "there is no such file"),
        ("text.mp4", "ball", "why"): ("left out", "is not a video"),
        ("cut.mp4", "ball", "why"): ("left out", "is cut off"),
        ("leak.mkv", "ball", "why", "test"): (
            "left out",
            "same footage as 0.mp4, which is in another",
        ),
        ("rival.mp4", "strike", "why", "val"): (
            "left out",
            "same footage as 4.mp4, under another label",
        ),
        ("1.mp4", "strike", "why", "", "60"): (
            "left out",
            "past the end of 1.mp4, at 1.1 s",
        ),
        ("5.mp4", "strike", "why", "", "0", "900"): ("left out", "past the end"),
        ("7.mp4", "strike", "why", "trian"): ("left out", "its split is 'trian'"),
        ("twin.mp4", "ball", "why"): ("kept", "several names"),
    }
    problems = check(tmp_path, [*faults, *sound]).to_frame().set_index("row")
    for row, (action, cause) in enumerate(faults.values(), start=2):
        assert problems["action"][row] == action
        assert cause in problems["problem"][row]


@pytest.mark.parametrize(
    ("label", "explanation", "warning"),
    [
        ("n/a", "why", "looks like a missing answer"),
        ("strikes", "why", "looks like a misspelling of 'strike'"),
        ("it was " * 10, "why", "looks like a sentence"),
        ("strike; foul", "why", "looks like several labels"),
        ("foul", "why", "has 3 clips to learn from and 0 to test on"),
    ],
)
def test_a_doubtful_label_is_kept_with_a_warning(tmp_path, label, explanation, warning):
    rows = [(n, "strike", "why", SPLITS[n % 7]) for n in range(14)]
    rows += [(f"x{n}", label, explanation) for n in range(3)]
    found = check(tmp_path, rows, text_only=True)
    assert found.labels[label.strip()] == 3
    assert warning in repr(found)


@pytest.mark.parametrize("silent", [["normal"], ["normal", "foul"]])
def test_one_unexplained_label_is_by_design_and_two_get_a_warning(tmp_path, silent):
    rows = [(n, "strike", "why", SPLITS[n % 7]) for n in range(14)]
    rows += [(f"{label}{n}", label, "") for label in silent for n in range(3)]
    found = check(tmp_path, rows, text_only=True)
    assert ("cannot be told apart" in repr(found)) == (len(silent) == 2)


@pytest.mark.parametrize(
    ("rare", "obstacle"),
    [
        ([], "needs two labels"),
        (["train", "train", "test"], "'rare' cannot be learned on the 2 of its clips"),
        (["train"] * 3, "'rare' cannot be measured on the 0 of its clips"),
        (["test"] * 3, "No clip labelled 'rare' falls in the train split"),
    ],
)
def test_too_few_clips_get_a_message_that_says_what_is_needed(tmp_path, rare, obstacle):
    rows = [(n, "common", "why", SPLITS[n % 7]) for n in range(60)]
    rows += [(f"x{n}", "rare", "why", split) for n, split in enumerate(rare)]
    assert obstacle in " ".join(check(tmp_path, rows, text_only=True).obstacles)


@pytest.mark.parametrize(
    "row",
    [
        ("", "a", "b"),
        ("gone", "a", "b"),
        ("0", "", ""),
        ("0", "a", "b", "x"),
        ("0", "a", "b", "", "x"),
        ("0", *"abcdef"),
    ],
)
def test_a_table_with_no_usable_row_gets_a_report(tmp_path, sound, row):
    found = check(tmp_path, [row] * 3, preview=tmp_path / "p.html")
    assert (len(found.dropped), found.clips) == (3, 0)
    assert "A run would stop" in repr(found)


@pytest.mark.parametrize("column", ["time_start", "Start time (s)", "startTime", "begin_ms"])
def test_columns_that_look_like_times_are_not_passed_over_in_silence(column):
    frame = pd.DataFrame({"video": "a", "label": "b", "explanation": "c", column: [0, 2, 4]})
    with pytest.raises(vidcodex.InputError, match=r"Row 3 .* columns are not read"):
        vidcodex.check(frame, text_only=True)
    for harmless in ({"video": list("abc")}, {column: [1_800_000_000, 1_800_000_060, ""]}):
        found = vidcodex.check(frame.assign(**harmless), text_only=True)
        assert "columns are not read" in repr(found)
    renamed = {"data.columns.clip_start_s": column}
    assert vidcodex.check(frame, text_only=True, params=renamed).clips == 3


@pytest.mark.parametrize("more", [{}, {"explanation": ""}, {"explanation": ["why", ""] * 20}])
def test_rows_without_explanations_earn_no_complaint(more):
    frame = pd.DataFrame({"video": range(40), "label": ["a"] * 20 + ["b"] * 20} | more)
    found = vidcodex.check(frame, text_only=True)
    assert found.clips == 40
    assert found.dropped == found.warnings == found.obstacles == []


def test_a_fault_of_many_labels_is_told_once():
    labels = [f"small{n}" for n in range(116)] * 4 + [f"rare{n}" for n in range(30)]
    found = vidcodex.check(pd.DataFrame({"video": range(494), "label": labels}), text_only=True)
    (warning,) = found.warnings
    assert "116 labels have under 5 clips" in warning.text
    assert repr(found).count("fewer than 3 clips") == 1
    assert len(found.to_dict()["dropped"]) == 30


def test_a_row_that_names_a_folder_of_frames_is_told_so(tmp_path, sound):
    (tmp_path / "frames").mkdir()
    (drop,) = check(tmp_path, [("frames", "ball", "why"), *sound]).dropped
    assert "Folders of frames are not read" in drop.reason


def test_the_preview_shows_the_crop_the_size_and_the_gap(tmp_path, sound, browser):
    params = {"video.frames": 4, "video.size": 96, "video.crop": [0.5, 0, 1, 1]}
    rows = [("10.mp4", "ball", "<b>why"), *sound]
    check(tmp_path, rows, preview=tmp_path / "p.html", rows=[2], params=params)
    page = browser.new_page()
    page.goto((tmp_path / "p.html").as_uri())
    assert "<b>why" in page.inner_text("body")
    assert "every 0.50 s" in page.inner_text(".gap")
    assert (
        page.evaluate("[...document.querySelectorAll('.frames img')].map(i => i.width)") == [96] * 4
    )
    crop, whole = (page.locator(part).bounding_box() for part in (".crop", ".whole"))
    assert crop["x"] == whole["x"] + whole["width"] / 2

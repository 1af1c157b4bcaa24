import shutil

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import counting_images, write_table, write_video
from vidcodex import InputError
from vidcodex.dataset.annotations import Annotations
from vidcodex.dataset.split import carve_splits, marked_splits, require_splits
from vidcodex.dataset.usable import usable_annotations
from vidcodex.params import DataParams


def splits(videos, *, groups="", marks=""):
    columns = {"row": range(len(videos)), "video": videos, "group": groups, "split": marks}
    data = carve_splits(
        marked_splits(Annotations(pd.DataFrame(columns))), val_share=0.15, test_share=0.2
    )
    return dict(zip(data.rows["video"], data.rows["split"], strict=True))


@given(st.lists(st.text("abcdef", min_size=1), min_size=2, unique=True), st.randoms())
def test_no_clip_moves_when_rows_are_added_or_reordered(videos, rng):
    before = splits(videos[: len(videos) // 2])
    rng.shuffle(videos)
    assert before.items() <= splits(videos).items()


def test_the_shares_are_as_asked():
    shares = pd.Series(splits([f"{n}.mp4" for n in range(5000)])).value_counts(normalize=True)
    assert shares.to_dict() == pytest.approx({"train": 0.65, "val": 0.15, "test": 0.2}, abs=0.02)


def test_a_group_never_straddles_splits():
    found = splits([str(n) for n in range(300)], groups=[f"g{n % 30}" for n in range(300)])
    assert all(found[str(n)] == found[str(n % 30)] for n in range(300))
    assert set(found.values()) == {"train", "val", "test"}


def test_only_the_missing_split_is_carved():
    found = splits([str(n) for n in range(100)], marks=["test"] * 10 + [""] * 90)
    assert [video for video, split in found.items() if split == "test"] == list("0123456789")
    assert "val" in found.values()


def test_marks_that_split_a_group_are_refused():
    with pytest.raises(InputError, match="Row 1 gives 'g' the split 'test'"):
        splits(["a", "b"], groups="g", marks=["train", "test"])


def test_a_label_with_nothing_to_learn_from_is_named():
    clips = pd.DataFrame({"label": list("aab"), "split": ["train", "val", "test"], "group": "g"})
    with pytest.raises(InputError, match="No clip labelled 'b'"):
        require_splits(clips)


def test_missing_broken_and_leaked_videos_are_left_out(tmp_path):
    for n in range(3):
        write_video(tmp_path / f"{n}.mp4", counting_images(n + 1))
    shutil.copy(tmp_path / "0.mp4", tmp_path / "copy.mp4")
    (tmp_path / "text.mp4").write_text("not a video")
    marks = dict.fromkeys(["0", "1", "gone", "text"], "train") | {"2": "val", "copy": "test"}
    rows = [(f"{name}.mp4", "ball", "", split) for name, split in marks.items()]
    table = write_table(tmp_path / "t.csv", rows, ("video", "label", "explanation", "split"))
    reasons = [drop.reason for drop in usable_annotations(table, tmp_path, DataParams()).dropped]
    assert len(reasons) == 3
    assert reasons[0].startswith("gone.mp4: there is no such file")
    assert reasons[1].startswith("text.mp4: the file is not a video")
    assert reasons[2] == "copy.mp4 is a copy of a video in another split"

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidcodex.data.clip_keys import with_times
from vidcodex.data.split import carve_splits, marked_splits
from vidcodex.data.table import read_table
from vidcodex.params import Columns, DataParams


def split_table(videos, *, groups="", marks=""):
    columns = {"video": videos, "label": "", "explanation": "", "group": groups, "split": marks}
    data = with_times(read_table(pd.DataFrame(columns), Columns()))
    return carve_splits(marked_splits(data, DataParams()), DataParams())


def splits(videos, **columns):
    rows = split_table(videos, **columns).rows
    return dict(zip(rows["video"], rows["split"], strict=True))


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


def test_a_group_whose_marks_disagree_is_left_out_whole():
    data = split_table(list("abcd"), groups=list("gggh"), marks=["train", "test", "", "train"])
    assert [drop.row for drop in data.dropped] == [2, 3, 4]
    assert "the rows of g give it different splits" in data.dropped[0].reason


def test_a_groups_name_may_be_typed_in_any_case():
    groups = [f"{word} {n}" for n in range(20) for word in ("Game", "game")]
    found = list(splits([str(n) for n in range(40)], groups=groups).values())
    assert found[::2] == found[1::2]

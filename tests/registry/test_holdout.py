import math

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from vidcodex.data.copies import no_copies
from vidcodex.registry.compare import fates, unseen

COLUMNS = ["video", "sha256", "group", "split", "label", "clip_start_s", "clip_end_s"]


def table(*rows):
    filled = [(*row, None, None)[:7] for row in rows]
    return pd.DataFrame(filled, columns=COLUMNS).astype(dict.fromkeys(COLUMNS[5:], float))


def test_what_was_learned_is_left_out_under_any_name_encoding_or_group():
    then = table(
        *[
            (n, f"#{n}", f"g{n}", s, "x")
            for n, s in zip("abc", ("train", "val", "test"), strict=True)
        ]
    )
    today = table(
        ("renamed", "#a", "g1", "test", "x"),
        ("b", "#encoded again", "g2", "test", "x"),
        ("sibling", "#s", "ga", "test", "x"),
        ("c", "#c", "gc", "test", "x"),
        ("new", "#n", "gn", "test", "x"),
        ("learned today", "#l", "gl", "train", "x"),
    )
    assert list(today["video"][unseen(today, then, no_copies())]) == ["c", "new"]


def test_a_training_clip_in_another_container_was_learned():
    then = table(("a.mp4", "#a", "a", "train", "x")).assign(footage="frames")
    today = table(*[(name, name, name, "test", "x") for name in ("b.mkv", "c.mkv")])
    assert list(unseen(today.assign(footage=["frames", "c"]), then, no_copies())) == [False, True]


SEGMENTS = st.lists(
    st.tuples(st.sampled_from("uv"), st.none() | st.integers(0, 9), st.none() | st.integers(10, 19))
    | st.builds(
        lambda v, s, n: (v, s, s + n), st.sampled_from("uv"), st.integers(0, 20), st.integers(1, 4)
    ),
    min_size=1,
    max_size=8,
)


@given(SEGMENTS, SEGMENTS)
def test_a_segment_of_a_divided_recording_is_seen_just_if_it_shares_a_moment(learned, tested):
    def rows(segments, split):
        return [(video, video, "one group", split, "x", *times) for video, *times in segments]

    def overlap(a, b):
        return a[0] == b[0] and max(a[1] or 0, b[1] or 0) < min(a[2] or math.inf, b[2] or math.inf)

    today = table(*rows(tested, "test"), *rows(learned, "train"))
    expected = [not any(overlap(clip, old) for old in learned) for clip in tested]
    found = unseen(today, table(*rows(learned, "train")), no_copies())
    assert list(found[: len(tested)]) == expected


def test_a_test_clip_is_followed_by_content_and_then_by_name():
    then = table(*[(name, f"#{name}", name, "test", "old") for name in "abc"])
    today = table(("z", "#a", "z", "test", "renamed"), ("b", "#new", "b", "train", "encoded"))
    assert fates(today, then)["now"].fillna("gone").tolist() == ["renamed", "encoded", "gone"]

import numpy as np
import pandas as pd
import pytest

from vidcodex.data.split import can_judge_reasons
from vidcodex.data.suggestions import suggest, warn_if_filled_in, write_suggestions


def clips_with(explained):
    """Of 400 clips, the last 100 are test clips, and every other one is a fight."""
    numbers = np.arange(400)
    return pd.DataFrame(
        {
            "video": [f"{n}.mp4" for n in numbers],
            "clip_start_s": np.nan,
            "clip_end_s": np.nan,
            "label": np.where(numbers % 2, "fight", "=calm"),
            "split": np.where(numbers < 300, "train", "test"),
            "explained": np.isin(numbers, explained),
        }
    )


def test_unexplained_clips_are_suggested_to_learn_from_and_until_enough_can_measure():
    explained = [*range(10), *range(300, 345)]
    found = suggest(clips_with(explained), seed=0)
    assert list(found) == ["video", "label", "purpose", "explanation"]
    assert found["purpose"].tolist() == ["learn"] * 40 + ["measure"] * 5
    assert (found.index >= 300).tolist() == [False] * 40 + [True] * 5
    assert set(found.index).isdisjoint(explained)


def test_a_label_that_goes_unexplained_on_purpose_is_not_suggested(tmp_path):
    assert "=calm" in set(suggest(clips_with([1, 3]), seed=0)["label"])
    assert set(suggest(clips_with(range(1, 280, 2)), seed=0)["label"]) == {"fight"}
    write_suggestions(path := tmp_path / "next.csv", suggest(clips_with([]), seed=0))
    write_suggestions(path, suggest(clips_with(range(1, 400, 2)), seed=0))
    assert not path.exists()


def test_explaining_one_label_of_many_is_only_a_beginning():
    clips = clips_with(range(20)).assign(label=np.arange(400) % 300 // 20)
    assert suggest(clips, seed=0)["label"].nunique() > 10


@pytest.mark.parametrize(("explained", "judged"), [(0, 0), (15, 15), (150, 150)])
def test_a_label_that_nobody_explains_counts_against_reasons_in_proportion(explained, judged):
    clips = clips_with(range(1, 2 * explained, 2))[:300]
    calm = clips["label"] == "=calm"
    assert can_judge_reasons(clips, described=[])[calm].sum() == judged
    assert not can_judge_reasons(clips, described=["=calm"])[calm].any()


def test_a_list_that_someone_has_written_in_is_never_replaced(tmp_path, caplog):
    write_suggestions(path := tmp_path / "next.csv", suggest(clips_with([]), seed=0))
    assert ",'=calm," in path.read_text()
    path.write_text(typed := path.read_text().replace("learn,\n", "learn,a punch lands\n", 1))
    write_suggestions(path, suggest(clips_with([]), seed=1))
    warn_if_filled_in(path)
    assert (path.read_text(), "does not read it there" in caplog.text) == (typed, True)

import pandas as pd
import pytest

import vidcodex
from runs import run, table
from vidcodex.data.folds import fold_views, is_cross_validated

NAMES = [f"{n}.mp4" for n in range(200)]


def marked(views, split):
    return pd.concat([view["split"] == split for view in views], axis=1)


@pytest.mark.parametrize("count", [2, 4])
def test_each_training_clip_is_judged_once_by_a_fold_that_saw_none_of_its_group(tmp_path, count):
    clips = run(tmp_path, table(NAMES, labels="aab", group=[n // 4 for n in range(200)])).clips()
    views, trains = fold_views(clips, count=count), clips["split"] == "train"
    assert marked(views, "val").sum(axis=1).equals(trains * 1)
    assert marked(views, "train").sum(axis=1).equals(trains * (count - 1))
    for view in views:
        assert (view.groupby("group")["split"].nunique() == 1).all()
        held = view["label"][view["split"] == "val"].value_counts()
        assert (held - clips["label"][trains].value_counts() / count).abs().max() <= 3


@pytest.mark.parametrize(("vals", "folds"), [(2, 4), (30, 1)])
def test_clips_marked_val_never_train_and_judge_alone_only_if_they_are_enough(
    tmp_path, vals, folds
):
    clips = run(tmp_path, table(NAMES, split=["val"] * vals + [""] * (200 - vals))).clips()
    views, is_val = fold_views(clips), clips["video"].isin(NAMES[:vals])
    assert (clips["split"] == "val").equals(is_val)
    assert (len(views), is_cross_validated(clips)) == (folds, folds > 1)
    assert not marked(views, "train")[is_val].any(axis=None)
    assert marked(views, "val")[is_val].sum(axis=1).eq(1).all()


def test_a_label_that_one_group_holds_is_learned_in_every_fold(tmp_path):
    rows = pd.concat([table(NAMES), table(list("xyz"), labels="c", group="only")])
    clips = run(tmp_path, rows).clips()
    assert marked(fold_views(clips), "train")[clips["label"] == "c"].all(axis=None)


def test_a_run_stops_if_no_group_can_be_held_out():
    found = vidcodex.check(table(NAMES[:40], group=list("wxyz") * 10), text_only=True)
    assert "in 2 videos or groups, so none can be held out" in found.obstacles[0]

import json
import os
import shutil
import signal
import sys

import pandas as pd
import pytest

from footage import write_numbered, write_tinted
from helpers import command
from vidcodex import InputError
from vidcodex.scoring.bundle import Bundle
from vidcodex.scoring.journal import Journal

pytestmark = pytest.mark.slow

KILLED_AFTER_FOUR = """
import os, signal, sys, vidcodex
bundle = vidcodex.load_model(sys.argv[1], device="cpu")
score_all = bundle.score_all

def until_killed(jobs):
    for done, result in enumerate(score_all(jobs)):
        if done == 4:
            os.kill(os.getpid(), signal.SIGKILL)
        yield result

bundle.score_all = until_killed
bundle.score_to_file(*sys.argv[2:])
"""


@pytest.fixture
def out(tmp_path):
    return tmp_path / "scores" / "s.jsonl"


@pytest.fixture
def other(copy):
    with (copy / "manifest.json").open("a") as manifest:
        manifest.write("\n")
    return Bundle(copy, device="cpu")


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def by_name(path, field):
    return {os.path.split(record["video"])[1]: record[field] for record in records(path)}


def kill_part_way(bundle, clips, out):
    program = [sys.executable, "-c", KILLED_AFTER_FOUR]
    command(*program, bundle.folder, clips, out, status=-signal.SIGKILL)
    assert not out.exists()


def test_a_killed_job_scores_only_what_is_left(bundle, clips, out):
    kill_part_way(bundle, clips, out)
    assert bundle.score_to_file(clips, out).scored == 2
    assert records(out) == [score.to_dict() for score in bundle.score(clips)]
    assert list(out.parent.iterdir()) == [out]


def test_a_killed_job_lends_nothing_to_another_model(bundle, other, clips, out):
    kill_part_way(bundle, clips, out)
    assert other.score_to_file(clips, out).scored == 6
    assert set(by_name(out, "model").values()) == {other.hash}


def test_an_update_takes_up_clips_that_are_new_replaced_or_were_half_copied(bundle, clips, out):
    whole = write_numbered(clips / "late.mkv", 200, g="10").read_bytes()
    (clips / "late.mkv").write_bytes(whole[: len(whole) // 2])
    (clips / "later.mp4").touch()
    bundle.score_to_file(clips, out, update=True)
    assert list(by_name(out, "status").values())[-2:] == ["partial", "error"]

    (clips / "late.mkv").write_bytes(whole)
    shutil.copyfile(clips / "1.mp4", clips / "later.mp4")
    shutil.copyfile(clips / "1.mp4", clips / "0.mp4")
    write_tinted(clips / "new.mp4", 0)
    (clips / "5.mp4").unlink()
    summary = bundle.score_to_file(clips, out, update=True)
    assert (summary.scored, summary.statuses) == (4, {"ok": 9})
    labels = by_name(out, "label")
    assert [labels[f"{name}.mp4"] for name in (0, 5, "new")] == ["blue", "blue", "=red"]

    before = records(out)
    assert bundle.score_to_file(clips, out, update=True).scored == 0
    assert records(out) == before
    for clip in clips.iterdir():
        clip.unlink()
    assert bundle.score_to_file(clips, out, update=True).statuses == {"ok": 9}
    assert bundle.score_to_file(clips / "0.mp4", out, update=True).statuses == {"ok": 9}
    assert len(list(out.parent.glob("s.*"))) == 1


def test_an_update_drops_the_windows_that_a_replaced_video_lacks(bundle, tmp_path, out):
    for frames in (30, 20):
        video = write_tinted(tmp_path / "a.mp4", 0, frames)
        bundle.score_to_file(video, out, update=True, window_s=1)
    assert [record["clip_end_s"] for record in records(out)] == [1, 2]


def test_an_update_keeps_the_earlier_segments_of_a_recording_that_grows(bundle, tmp_path, out):
    for frames, start in ((20, 0), (30, 2)):
        video = write_tinted(tmp_path / "a.mp4", 0, frames)
        table = pd.DataFrame(
            {"video": [str(video)], "clip_start_s": start, "clip_end_s": start + 1}
        )
        bundle.score_to_file(table, out, update=True)
    assert [record["clip_start_s"] for record in records(out)] == [0, 2]


def test_an_update_in_other_windows_sets_the_earlier_ones_aside(bundle, tmp_path, out):
    video = write_tinted(tmp_path / "a.mp4", 0, 40)
    for window_s in (1, 2, 2.0):
        bundle.score_to_file(video, out, update=True, window_s=window_s)
    (kept,) = out.parent.glob("s.*.jsonl")
    assert (len(records(kept)), len(records(out))) == (4, 2)


def test_deleting_a_bad_clip_ends_its_error(bundle, clips, out):
    (clips / "bad.mp4").touch()
    assert bundle.score_to_file(clips, out, update=True).statuses == {"ok": 6, "error": 1}
    (clips / "bad.mp4").unlink()
    assert bundle.score_to_file(clips, out, update=True).statuses == {"ok": 6}


def test_clips_and_their_scores_can_move_together(bundle, clips, tmp_path, monkeypatch):
    shutil.copytree(clips, tmp_path / "here" / "clips")
    monkeypatch.chdir(tmp_path / "here")
    bundle.score_to_file("clips", "s.jsonl", update=True)
    monkeypatch.chdir((tmp_path / "here").rename(tmp_path / "there"))
    summary = bundle.score_to_file("clips", "s.jsonl", update=True)
    assert (summary.scored, summary.statuses) == (0, {"ok": 6})


@pytest.mark.parametrize("by_the_same_model", [True, False])
def test_forgetting_to_update_loses_no_history(bundle, other, clips, out, by_the_same_model):
    bundle.score_to_file(clips, out, update=True)
    before = records(out)
    (bundle if by_the_same_model else other).score_to_file(clips / "0.mp4", out)
    (kept,) = out.parent.glob("s.*.jsonl")
    assert (records(kept), len(records(out))) == (before, 1)


def test_scores_that_a_person_has_added_a_column_to_are_kept(bundle, clips, tmp_path):
    for _ in range(2):
        bundle.score_to_file(clips, out := tmp_path / "s.csv")
    assert not list(tmp_path.glob("s.*.csv"))
    pd.read_csv(out).assign(note="checked").to_csv(out, index=False)
    bundle.score_to_file(clips, out)
    (kept,) = tmp_path.glob("s.*.csv")
    assert set(pd.read_csv(kept)["note"]) == {"checked"}


@pytest.mark.parametrize("change", ["model", "journal"])
def test_records_that_an_update_cannot_carry_on_are_set_aside(bundle, other, clips, out, change):
    bundle.score_to_file(clips, out, update=True)
    before, second = records(out), other if change == "model" else bundle
    (clips / "0.mp4").unlink()
    if change == "journal":
        out.with_name(".s.jsonl.journal").write_text("damaged" * 99)
    assert second.score_to_file(clips, out, update=True).scored == 5
    assert list(by_name(out, "model").values()) == [second.hash] * 5
    (kept,) = out.parent.glob("s.*.jsonl")
    assert records(kept) == before


def test_deleting_the_scores_starts_them_afresh(bundle, clips, out):
    bundle.score_to_file(clips, out, update=True)
    out.unlink()
    assert bundle.score_to_file(clips / "0.mp4", out, update=True).statuses == {"ok": 1}


def test_two_jobs_cannot_write_one_file(bundle, clips, out):
    journal = Journal(out.with_name(".s.jsonl.journal"), model=bundle.hash, windows=None)
    with journal, pytest.raises(InputError, match="Another job is writing"):
        bundle.score_to_file(clips, out)


def test_urls_are_listed_read_and_written_through_fsspec(bundle, clips, out):
    out.parent.mkdir()
    (clips / "a [b]*").mkdir()
    (clips / "5.mp4").rename(clips / "a [b]*" / "5::x.mp4")
    bundle.score_to_file([f"file://{clips}", f"file://{clips}/gone.mp4"], f"file://{out}")
    *found, gone = records(out)
    assert found == [s.to_dict() | {"video": f"file://{s.video}"} for s in bundle.score(clips)]
    assert gone["status"] == "error"
    table = pd.DataFrame({"video": ["1.mp4"]})
    assert bundle.score(table, videos=f"file://{clips}")[0].label == "blue"
    with pytest.raises(InputError, match="Cannot reach nosuch://clips"):
        bundle.score("nosuch://clips")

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
    assert bundle.score_to_file(clips / "0.mp4", out, update=True).statuses == {"ok": 9}
    assert len(list(out.parent.glob("s.*"))) == 1


@pytest.mark.parametrize("left", ["an empty folder", "nothing"])
@pytest.mark.parametrize("by_table", [False, True])
def test_an_update_on_an_unmounted_share_fails_and_changes_nothing(
    bundle, other, clips, out, tmp_path, left, by_table
):
    inputs = pd.DataFrame({"video": ["0.mp4", "1.mp4"]}) if by_table else clips
    bundle.score_to_file(inputs, out, update=True, videos=clips)
    before, away = out.read_text(), clips.rename(tmp_path / "away")
    if left == "an empty folder":
        clips.mkdir()
    for model in (bundle, other):
        with pytest.raises(InputError, match="is left as it was"):
            model.score_to_file(inputs, out, update=True, videos=clips)
    away.replace(clips)
    assert bundle.score_to_file(inputs, out, update=True, videos=clips).scored == 0
    assert (out.read_text(), list(out.parent.glob("s.*"))) == (before, [out])


@pytest.mark.parametrize("window_s", [None, 0.5])
@pytest.mark.parametrize("by_table", [False, True])
def test_a_share_that_is_partly_unmounted_keeps_its_records_through_a_promotion(
    bundle, other, clips, out, tmp_path, window_s, by_table
):
    for name in ("camera", "never used"):
        (clips / name).mkdir()
    (clips / "5.mp4").rename(clips / "camera/5.mp4")
    inputs = pd.DataFrame({"video": ["0.mp4", "camera/5.mp4"]}) if by_table else clips

    def update(model):
        model.score_to_file(inputs, out, update=True, videos=clips, window_s=window_s)
        return [r for r in records(out) if r["video"].endswith("5.mp4") and r["status"] == "ok"]

    before, count = update(bundle), len(records(out))
    assert set(by_name(out, "status").values()) == {"ok"}
    away = (clips / "camera").rename(tmp_path / "away")
    (clips / "camera").mkdir()
    for model in (bundle, other):
        assert update(model) == before
        assert "Mount it again" in by_name(out, "error")["camera"]
    assert by_name(out, "model")["0.mp4"] == other.hash
    away.replace(clips / "camera")
    update(other)
    assert [(r["status"], r["model"]) for r in records(out)] == [("ok", other.hash)] * count


def test_a_share_that_goes_during_an_update_keeps_its_records(
    bundle, other, clips, out, tmp_path, monkeypatch
):
    bundle.score_to_file(clips, out, update=True)
    before, score_all = records(out), other.score_all
    monkeypatch.setattr(other, "score_all", lambda j: clips.rename(tmp_path / "a") and score_all(j))
    other.score_to_file(clips, out, update=True)
    assert records(out) == before


def test_a_kept_record_has_its_columns_though_the_new_model_lacks_a_label(
    bundle, copy, clips, tmp_path, caplog
):
    (copy / "manifest.json").write_text((copy / "manifest.json").read_text().replace("blue", "sky"))
    bundle.score_to_file(clips, out := tmp_path / "s.csv", update=True)
    (clips / "1.mp4").unlink()
    second = Bundle(copy, device="cpu")
    assert [second.score_to_file(clips, out, update=True).absent for _ in range(2)] == [1, 1]
    assert caplog.text.count("clips that were not found: 1.") == 1
    kept = pd.read_csv(out).iloc[0]
    assert (kept["label"], kept["probability_blue"]) == ("blue", kept["confidence"])


def test_a_run_that_finds_no_clip_keeps_a_copy_of_the_earlier_scores(bundle, clips, out):
    bundle.score_to_file(clips, out)
    before = records(out)
    shutil.rmtree(clips)
    assert bundle.score_to_file(clips, out).statuses == {"error": 1}
    (kept,) = out.parent.glob("s.*.jsonl")
    assert records(kept) == before


def test_a_folder_is_the_same_however_it_is_named(bundle, clips, out, tmp_path, monkeypatch):
    (tmp_path / "link").symlink_to(clips)
    monkeypatch.chdir(tmp_path)
    bundle.score_to_file("clips", out, update=True)
    table = pd.DataFrame({"video": ["clips/3", "link/4.mp4"]})
    spellings = [clips, "link", "scores/../clips/", ["clips", clips], table]
    for cwd, inputs in [*((tmp_path, s) for s in spellings), (clips, "."), (out.parent, "../link")]:
        monkeypatch.chdir(cwd)
        summary = bundle.score_to_file(inputs, out, update=True)
        assert (summary.scored, summary.statuses) == (0, {"ok": 6})
    assert records(out)[0]["video"] == "../link/0.mp4"
    for inputs in (renamed := clips.rename(tmp_path / "renamed"), f"file://{renamed}"):
        assert bundle.score_to_file(inputs, out, update=True).statuses == {"ok": 6}


def test_a_link_that_is_pointed_at_the_next_days_folder_loses_no_record(
    bundle, clips, out, tmp_path
):
    for day in (clips, shutil.copytree(clips, tmp_path / "tuesday")):
        (today := tmp_path / "today").unlink(missing_ok=True)
        today.symlink_to(day)
        bundle.score_to_file(today, out, update=True)
    assert len(records(out)) == 12


def test_clips_of_one_name_in_two_folders_are_two_clips(bundle, clips, out, tmp_path, monkeypatch):
    for folder in (clips, shutil.copytree(clips, tmp_path / "more")):
        monkeypatch.chdir(folder)
        bundle.score_to_file(".", out, update=True)
    assert len(records(out)) == 12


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
    copy = shutil.copytree(tmp_path / "there", tmp_path / "copy")
    assert bundle.score_to_file(copy / "clips", copy / "s.jsonl", update=True).statuses == {"ok": 6}


@pytest.mark.parametrize(
    ("by_the_same_model", "storage"), [(True, ""), (False, ""), (True, "file://")]
)
def test_forgetting_to_update_loses_no_history(
    bundle, other, clips, out, by_the_same_model, storage
):
    bundle.score_to_file(clips, out, update=True)
    before = records(out)
    (bundle if by_the_same_model else other).score_to_file(clips / "0.mp4", f"{storage}{out}")
    (kept,) = out.parent.glob("s.*.jsonl")
    assert (records(kept), len(records(out))) == (before, 1)


@pytest.mark.parametrize("storage", ["", "file://"])
@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
def test_scores_that_a_person_has_added_a_column_to_are_kept(
    bundle, clips, tmp_path, storage, ending
):
    out = tmp_path / f"s.{ending}"
    for _ in range(2):
        bundle.score_to_file(clips / "0.mp4", f"{storage}{out}")
    assert not list(tmp_path.glob("s.*.*"))
    if ending == "csv":
        pd.read_csv(out).assign(note="checked").to_csv(out, index=False)
    elif ending == "parquet":
        pd.read_parquet(out).assign(note="checked").to_parquet(out)
    else:
        out.write_text(json.dumps(records(out)[0] | {"note": "checked"}))
    edited = out.read_bytes()
    bundle.score_to_file(clips / "0.mp4", f"{storage}{out}")
    (kept,) = tmp_path.glob(f"s.*.{ending}")
    assert kept.read_bytes() == edited != out.read_bytes()


@pytest.mark.parametrize("change", ["model", "journal"])
def test_records_that_an_update_cannot_carry_on_are_set_aside(bundle, other, clips, out, change):
    bundle.score_to_file(clips, out, update=True)
    before, second = records(out), other if change == "model" else bundle
    (clips / "0.mp4").unlink()
    if change == "journal":
        out.with_name(".s.jsonl.journal").write_text("damaged" * 99)
    assert second.score_to_file(clips, out, update=True).scored == 5
    gone = [bundle.hash] if change == "model" else []
    assert list(by_name(out, "model").values()) == [*gone, *[second.hash] * 5]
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

"""Which stages run again, and which failures are tried again."""

import shutil
import sys

import pytest

import vidcodex
from helpers import command
from projects import forks_of, set_params
from vidcodex.features.shards import FeatureShards
from vidcodex.utils.files import read_json, write_json

pytestmark = pytest.mark.slow


def test_a_new_library_makes_stale_just_the_stages_that_rest_on_it(tiny, tmp_path):
    (newer := tmp_path / "site/timm-99.0.dist-info").mkdir(parents=True)
    (newer / "METADATA").write_text("Name: timm\nVersion: 99.0\n")
    command("vidcodex", "stage", "prepare", cwd=tiny, env={"PYTHONPATH": str(newer.parent)})
    lines = command("dvc", "status", cwd=tiny).stdout.splitlines()
    assert [line for line in lines if not line.startswith("\t")] == ["prepare:", "backbone:"]


def test_a_stage_refuses_the_build_of_another_release(tiny):
    versions = read_json(tiny / "build/versions.json")
    write_json(tiny / "build/versions.json", versions | {"pca": {"version": "0"}})
    assert "`vidcodex run`" in command("vidcodex", "stage", "train", cwd=tiny, status=2).stderr


def test_a_stage_of_the_users_own_runs_in_the_project_from_any_folder(tiny):
    with (tiny / "dvc.yaml").open("a") as pipeline:
        pipeline.write("  count:\n    cmd: ls build/model > count.txt\n    outs: [count.txt]\n")
        pipeline.write("  fail:\n    cmd: exit 7\n")
    with (project := vidcodex.Project(tiny)).retraining() as stages:
        project.reproduce(stages[-2])
        with pytest.raises(vidcodex.VidcodexError, match="`exit 7` ended with status 7"):
            project.reproduce(stages[-1])
    assert "manifest.json" in (tiny / "count.txt").read_text()


def test_a_clip_that_could_not_be_read_is_tried_again_though_nothing_has_changed(tiny):
    set_params(tiny, {"video.crop": [0, 0, 1, 0.9]})  # So that no clip is in the cache.
    video, unread = tiny / "data/videos/0001.mp4", []
    with (project := vidcodex.Project(tiny)).retraining():
        video.rename(away := tiny / "away")  # As if its share had dropped out after `prepare`.
        for _ in range(2):
            project.reproduce("features")
            unread.append((~FeatureShards(project.layout.features).readable).sum())
            if away.exists():
                away.rename(video)
    assert unread == [1, 0]


def test_a_lost_file_of_splits_is_restored_or_stops_the_run_and_an_emptied_one_is_drawn_afresh(
    tiny,
):
    project, written = vidcodex.Project(tiny), (tiny / "splits.csv").read_text()
    (tiny / "splits.csv").unlink()
    project.upgrade()
    assert (tiny / "splits.csv").read_text() == written
    (tiny / "splits.csv").write_text("\n".join(written.splitlines()[:20]))  # As git had it.

    set_params(tiny, {"data.test_share": 0.1})
    assert project.check(text_only=True).splits["test"].sum() == written.count(",test,") > 12
    (tiny / "splits.csv").unlink()
    for lost in (".vidcodex", "build", ".dvc/cache", "mlruns"):  # As in a clone.
        shutil.rmtree(tiny / lost)
    with pytest.raises(vidcodex.InputError, match=r"splits\.csv has gone") as refusal:
        project.run()
    (tiny / "splits.csv").write_text(str(refusal.value).split()[-1] + "\n,,,,,,,\n")
    assert project.check(text_only=True).splits["test"].sum() == 8


def test_a_graph_that_differs_from_torch_is_trained_once(tiny, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\n"
        "if any('fork_server' in word for word in sys.orig_argv):\n"
        "    from vidcodex.utils import onnx_export\n"
        "    onnx_export.TOLERANCE = -1\n"
    )
    set_params(tiny, {"train.beta": 2, "search.trials": 0})
    before, path = len(forks_of(tiny, "train")), {"PYTHONPATH": str(tmp_path)}
    done = command(sys.executable, "-m", "vidcodex", "run", cwd=tiny, env=path, status=1)
    assert "differs from torch" in done.stderr
    assert len(forks_of(tiny, "train")) == before + 1

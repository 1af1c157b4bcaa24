"""Our hold on DVC, with a pipeline of shell commands."""

import shutil
import subprocess
import sys

import pytest
from dvc.repo import Repo

from helpers import command, processes_in, wait_for
from vidcodex import VidcodexError
from vidcodex.ops.dvc.pipeline import Pipeline

pytestmark = pytest.mark.slow

STAGES = """
stages:
  copy: {cmd: mkdir -p build && cp data/a build/a, deps: [data/a], outs: [build/a]}
  hang: {cmd: "(sleep 600 &) ; touch begun; sleep 600", outs: [build/never]}
  fail: {cmd: exit 7, outs: [build/nothing]}
"""


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "project" / "data").mkdir(parents=True)
    for name in "ab":
        (folder / name).write_text(name)
    (folder.parent / "dvc.yaml").write_text(STAGES)
    Repo.init(folder.parent, no_scm=True).close()
    return folder.parent


def pipeline(folder):
    return Pipeline(folder, env={}, log_file=folder / "log")


def test_between_its_stages_a_run_keeps_dvc_repro_from_its_files(folder):
    (folder / "dvc.lock").write_text("schema: '2.0'\nstages:\n  copy:\n    deps:\n    - pa")
    (folder / ".dvc/tmp/rwlock").write_text("")  # As a full disk leaves them.
    with pipeline(folder) as run:
        assert [run.ask("reproduce", "copy", False) for _ in range(2)] == [True, False]
        done = command("dvc", "repro", "--force", "copy", cwd=folder, status=255)
        assert "vidcodex run" in done.stderr
        assert (folder / "build/a").exists()
        with pytest.raises(VidcodexError, match="The stage fail ended with status 7"):
            run.ask("reproduce", "fail", False)
        assert run.ask("stale_stages") == ["hang", "fail"]


def test_killing_a_run_ends_even_orphans_and_frees_the_project(folder):
    program = """
from pathlib import Path
from vidcodex.ops.dvc.pipeline import Pipeline
Pipeline(Path.cwd(), env={}, log_file=Path("log")).ask("reproduce", "hang", False)
"""
    with subprocess.Popen([sys.executable, "-c", program], cwd=folder) as run:
        wait_for((folder / "begun").exists, 60)
        run.kill()
    wait_for(lambda: not processes_in(folder), 10)
    with pipeline(folder) as run:
        assert run.ask("reproduce", "copy", False)


def test_a_pull_brings_what_is_missing_or_outdated_and_spares_local_changes(
    folder, tmp_path, monkeypatch, caplog
):
    monkeypatch.chdir(folder)
    with Repo() as repo:
        with repo.config.edit() as config:
            config["remote"]["store"] = {"url": str(tmp_path / "remote")}
            config["core"]["remote"] = "store"
        repo.add("data")
    clone = tmp_path / "clone"
    shutil.copytree(folder, clone, ignore=shutil.ignore_patterns("cache", "tmp", "data"))

    def texts():
        return {path.name: path.read_text() for path in (clone / "data").iterdir()}

    with pipeline(folder) as theirs, pipeline(clone) as ours:

        def publish(text):
            (folder / "data/a").write_text(text)
            with Repo() as repo:
                repo.add("data")
            theirs.ask("push")
            shutil.copy(folder / "data.dvc", clone)
            ours.ask("pull")

        for text in ("first", "the second"):
            publish(text)
            assert texts() == {"a": text, "b": "b"}
        (clone / "data/b").unlink()
        publish("and then a third")
        assert texts() == {"a": "the second"}
        assert "data has local changes" in caplog.text

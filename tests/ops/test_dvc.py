"""Our hold on DVC, with a pipeline of shell commands."""

import os
import shutil
import subprocess

import pytest
from dvc.repo import Repo

from helpers import command, finish, start, wait_for
from projects import git
from vidcodex import InputError
from vidcodex.ops.dvc import claim
from vidcodex.utils.files import read_json, write_json

pytestmark = pytest.mark.slow

STAGES = """
stages:
  copy: {cmd: mkdir -p build && cp data/a build/a, deps: [data/a], outs: [build/a]}
  wait: {cmd: "touch begun; until [ -e go ]; do sleep 0.1; done", deps: [data/b]}
  fail: {cmd: mkdir -p build && echo half > build/half && exit 7, outs: [build/half]}
"""


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "project" / "data").mkdir(parents=True)
    for name in "ab":
        (folder / name).write_text(name)
    (folder.parent / "dvc.yaml").write_text(STAGES)
    Repo.init(folder.parent, no_scm=True).close()
    return folder.parent


def shell(command, folder):
    subprocess.run(command, shell=True, cwd=folder, check=True)


def test_between_its_stages_a_run_keeps_dvc_repro_from_its_files(folder):
    (folder / "dvc.lock").write_text("schema: '2.0'\nstages:\n  copy:\n    deps:\n    - pa")
    (folder / ".dvc/tmp/rwlock").write_text("")  # As a full disk leaves them.
    with claim(folder) as run:
        assert run.stage_names() == ["copy", "wait", "fail"]
        assert [run.reproduce("copy", shell, force=False) for _ in range(2)] == [True, False]
        done = command("dvc", "repro", "--force", "copy", cwd=folder, status=255)
        assert "is busy" in done.stderr
        assert (folder / "build/a").exists()
        for _ in range(2):
            with pytest.raises(subprocess.CalledProcessError):
                run.reproduce("fail", shell, force=False)
        assert run.stale_stages() == ["wait", "fail"]


def test_clearing_a_killed_runs_claim_spares_a_live_one(folder):
    (folder / "dvc.yaml").write_text(STAGES.replace("deps: [data/b]", "deps: [build/a]"))
    command("dvc", "repro", "copy", cwd=folder)
    dead = {"pid": 2**22 + 1, "cmd": "vidcodex run"}
    write_json(folder / ".dvc/tmp/rwlock", {"write": {str(folder / "reports"): dead}})
    repro = start("dvc", "repro", "wait", cwd=folder)
    wait_for((folder / "begun").exists, 60)
    try:
        with pytest.raises(InputError, match="Another run"), claim(folder):
            pass
    finally:
        (folder / "go").touch()
    assert finish(repro).returncode == 0


@pytest.mark.parametrize("claimed", ["build", "build/a"])
def test_a_dead_claim_is_cleared_though_another_process_has_its_number(folder, claimed):
    path, holder = folder / ".dvc/tmp/rwlock", {"pid": os.getppid(), "cmd": "from before"}
    write_json(path, {"write": {str(folder / claimed): holder}})
    if claimed != "build":
        os.utime(path, (0, 0))  # As after a reboot.
    with claim(folder):
        assert {holder["pid"] for holder in read_json(path)["write"].values()} == {os.getpid()}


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

    with claim(folder) as theirs, claim(clone) as ours:

        def publish(text):
            (folder / "data/a").write_text(text)
            with Repo() as repo:
                repo.add("data")
            theirs.push()
            shutil.copy(folder / "data.dvc", clone)
            ours.pull()

        for text in ("first", "the second"):
            publish(text)
            assert texts() == {"a": text, "b": "b"}
        (clone / "data/b").unlink()
        publish("and then a third")
        assert texts() == {"a": "the second"}
        assert "data has local changes" in caplog.text


@pytest.mark.parametrize("top", [".", ".."])
def test_a_build_that_was_committed_after_a_late_git_init_is_no_leftover(folder, top):
    with claim(folder) as run:
        for text in ("committed", "never committed", "the present one"):
            (folder / "data/a").write_text(text)
            run.stale_stages()
            run.reproduce("copy", shell, force=False)
            if text == "committed":
                git(folder / top, "init")
                git(folder, "add", "dvc.yaml", "dvc.lock", ".dvc/config")
                git(folder, "commit", "--message", "Start")
        cached = [path.read_text() for path in run.leftovers([]) if "files" in path.parts]
    assert cached == ["never committed"]

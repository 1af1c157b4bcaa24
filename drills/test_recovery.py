"""Kills, a full disk, and runs that collide."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

import vidcodex
from helpers import SCRIPTS, command, finish, processes_in, start, wait_for
from projects import cached_clips, forks_of, keep_clips, roles, set_params
from vidcodex.pipeline.definition import STAGES
from vidcodex.utils.files import read_json

RUNS = {
    "run": ("vidcodex", "run"),
    "repro": ("dvc", "repro"),
    "mlflow": ("mlflow", "run", ".", "--env-manager", "local"),
}


def stage_begins(project, stage):
    """Give a function that finds the process of a stage, once a run or DVC has begun it anew."""
    earlier = len(forks_of(project, stage))

    def find():
        by_dvc = (p for p in processes_in(project) if p.info["cmdline"][-2:] == ["stage", stage])
        forks = forks_of(project, stage)[earlier:]
        return psutil.Process(forks[0]) if forks else next(by_dvc, None)

    return find


def a_trial_has_ended(project):
    return (project / ".vidcodex/trials.json").exists()


def test_a_kill_in_each_stage_loses_nothing(project, tmp_path):
    keep_clips(project, 300)
    set_params(project, {"video.size": 160})
    undisturbed = shutil.copytree(project, tmp_path / "undisturbed", symlinks=True)
    champion = vidcodex.load_model(project=project).hash
    old_clips = len(cached_clips())
    under_way = {
        "features": lambda: len(cached_clips()) > old_clips + 100,
        "search": lambda: a_trial_has_ended(project),
    }
    said = {}

    for stage in (*STAGES, "register"):
        begun, run = stage_begins(project, stage), start("vidcodex", "run", cwd=project)
        if stage == "register":
            wait_for(lambda: len(list(project.glob("mlruns/*/artifacts/report.html"))) > 1)
        else:
            wait_for(begun, every_s=0.02)
            wait_for(under_way.get(stage, lambda: time.sleep(0.1) or True))
        run.kill()
        said[stage] = finish(run).stderr
        wait_for(lambda: not processes_in(project), 10)
        assert vidcodex.load_model(project=project).hash == champion
        if stage == "features":
            finished_clips = cached_clips()

    command("vidcodex", "run", cwd=project)
    assert finished_clips.items() <= cached_clips().items()
    assert "trials that have already ended" in said["concepts"]
    assert set(roles(project)) == {1, 2}
    command("dvc", "repro", cwd=undisturbed)
    for name in ("build/search.json", "build/model/manifest.json", "reports/metrics.json"):
        assert read_json(project / name) == read_json(undisturbed / name)


@pytest.mark.parametrize("victim", ["stage", "fork server", "driver"])
def test_a_process_that_dies_within_a_run_is_retried_or_reported(project, victim):
    """The run is a Python program's, so that its driver is a process of its own."""
    set_params(project, {"seed": 1})
    program = (
        "import logging, vidcodex; logging.basicConfig(level='INFO'); vidcodex.Project().run()"
    )
    begun, run = stage_begins(project, "search"), start(sys.executable, "-c", program, cwd=project)
    wait_for(lambda: a_trial_has_ended(project))
    [begun(), *begun().parents()][["stage", "fork server", "driver"].index(victim)].kill()
    done = finish(run)
    wait_for(lambda: not processes_in(project), 10)
    assert "killed by signal 9" in done.stderr
    if victim == "driver":
        assert done.returncode == 1
    else:
        assert (done.returncode, "already ended" in done.stderr) == (0, True), done.stderr


def test_ctrl_c_ends_a_run_without_a_wait_for_prefect(project):
    """A terminal sends it to the whole process group."""
    set_params(project, {"seed": 1})
    heeding = ["env", "--default-signal=INT"]  # A background job would inherit that it is ignored.
    run = subprocess.Popen([*heeding, SCRIPTS / "vidcodex", "run"], cwd=project, process_group=0)
    wait_for(stage_begins(project, "search"))
    os.killpg(run.pid, signal.SIGINT)
    assert run.wait(30) == 130
    wait_for(lambda: not processes_in(project), 10)


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=600m", "none", disk]).returncode:
        pytest.skip("needs to mount a file system, as under `make drills`")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_is_named_and_the_same_command_recovers(trained, small_disk):
    project = shutil.copytree(trained, small_disk / "pitches", symlinks=True)
    champion = vidcodex.load_model(project=project).hash
    keep_clips(project, 240)
    set_params(project, {"search.trials": 2})
    for stage in (None, "features", "search", "evaluate"):
        if stage:
            begun, run = stage_begins(project, stage), start("vidcodex", "run", cwd=project)
            wait_for(begun, every_s=0.02)
        with suppress(OSError), (small_disk / "filler").open("wb", buffering=0) as filler:
            while filler.write(bytes(1 << 20)):
                pass
        done = finish(run if stage else start("vidcodex", "run", cwd=project))
        assert done.returncode == 1
        assert "no room left on the disk" in done.stderr.splitlines()[-1], done.stderr
        assert "Traceback" not in done.stderr
        wait_for(lambda: not processes_in(project), 10)
        assert vidcodex.load_model(project=project).hash == champion
        (small_disk / "filler").unlink()
    command("vidcodex", "run", cwd=project)
    assert set(roles(project)) == {1, 2}


@pytest.mark.parametrize("first", RUNS)
def test_whichever_run_comes_second_says_so_and_spoils_nothing(project, first):
    set_params(project, {"train.beta": 2, "search.trials": 0})
    begun, run = stage_begins(project, "train"), start(*RUNS[first], cwd=project)
    stage = wait_for(begun)
    stage.suspend()  # So that it is still under way, however long the others take.
    others = [finish(start(*arguments, cwd=project)) for arguments in RUNS.values()]
    stage.resume()
    done = finish(run)
    for other in others:
        assert other.returncode
        assert "Another run" in other.stderr or "is busy" in other.stderr, other.stderr
    assert done.returncode == 0, done.stderr
    assert "up to date" in command("dvc", "status", cwd=project).stdout


@pytest.mark.parametrize("pair", ["run run", "run repro", "repro repro", "mlflow run"])
def test_of_two_runs_started_at_once_one_finishes(project, pair):
    (project / "reports/metrics.json").unlink()
    (project / "build/concept_baselines.npz").unlink()
    set_params(project, {"train.beta": 2, "search.trials": 0})
    both = list(map(finish, [start(*RUNS[name], cwd=project) for name in pair.split()]))
    assert sum(done.returncode == 0 for done in both) == 1, [done.stderr for done in both]
    said = max(both, key=lambda done: done.returncode).stderr
    assert any(words in said for words in ("Another run", "is busy", "another DVC process")), said
    assert "up to date" in command("dvc", "status", cwd=project).stdout

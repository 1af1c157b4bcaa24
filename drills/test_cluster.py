"""A run on a Ray cluster whose worker sees neither the project nor the cache."""

import os

from cluster import ray_cluster
from helpers import command, finish, start, wait_for
from projects import keep_clips, set_params
from vidcodex.utils.files import read_json


def test_features_trials_and_ddp_run_there(project):
    keep_clips(project, 210)
    settings = {"video.frames": 12, "search.trials": 2, "search.workers": 2, "train.workers": 2}
    set_params(project, settings)
    with ray_cluster(project, os.environ["VIDCODEX_CACHE"]) as cluster:
        command("vidcodex", "run", cwd=project, env=cluster.env)
        trials = read_json(project / "build/search.json")["trials"]
        assert [trial["status"] for trial in trials] == ["finished"] * 2
        assert read_json(project / "reports/metrics.json")["model"]["accuracy"] > 0.85

        set_params(project, {"search.trials": 0, "train.workers": 3})
        done = command("vidcodex", "run", cwd=project, env=cluster.env, status=2)
        assert "needs 3 CPUs, but the Ray cluster has 2" in done.stderr


def test_a_search_outlasts_a_lost_worker(project):
    set_params(project, {"seed": 1})
    with ray_cluster(project) as cluster:
        run = start("dvc", "repro", "search", cwd=project, env=cluster.env)
        wait_for((project / ".vidcodex/trials.json").exists)
        cluster.worker.stdin.close()
        cluster.add_worker(2)
        done = finish(run)
    assert done.returncode == 0, done.stderr
    assert not any(trial["error"] for trial in read_json(project / "build/search.json")["trials"])

"""A project, and its models, away from where they were made."""

import base64
import os
import subprocess
import sys

import httpx
import psutil

import vidcodex
from helpers import command, free_port, start, wait_for
from projects import cached_clips, git, keep_clips, roles, set_params
from vidcodex.utils.files import read_json


def test_a_moved_project_lists_scores_and_retrains(project, tmp_path):
    command("vidcodex", "models", cwd=project)
    moved, no_cache = project.rename(tmp_path / "moved é"), {"VIDCODEX_CACHE": str(tmp_path / "c")}
    command("vidcodex", "score", "data/new", "--out", "s.csv", cwd=moved, env=no_cache)
    assert "up to date" in command("dvc", "status", cwd=moved).stdout
    keep_clips(moved, 210)
    set_params(moved, {"search.trials": 0})
    cached = set(cached_clips())
    assert "Compared with version 1" in command("vidcodex", "run", cwd=moved).stdout
    assert len(set(cached_clips()) - cached) <= 10
    assert set(roles(moved)) == {1, 2}
    assert not project.exists()


def test_a_clone_without_the_videos_reproduces_the_metrics(project, tmp_path):
    command("dvc", "remote", "add", "--default", "store", tmp_path / "remote", cwd=project)
    with (project / ".gitignore").open("a") as ignored:
        ignored.write("/data/\n")
    git(project, "add", "--all")
    git(project, "commit", "--message", "Start")
    set_params(project, {"train.beta": 2, "search.trials": 0})
    said = command("vidcodex", "run", cwd=project).stderr
    assert all(line in said for line in ("pull  ", "push  ", "phrases   unch", "features  unch"))
    git(project, "commit", "--all", "--message", "Retrain")

    git(tmp_path, "clone", project, "clone")
    clone, active = tmp_path / "clone", {"PATH": os.environ["PATH"] + f":{sys.prefix}/bin"}
    (clone / "reports/metrics.json").unlink()
    command("dvc", "pull", cwd=clone)
    command("dvc", "repro", "--force", "--downstream", "concepts", cwd=clone, env=active)
    assert read_json(clone / "reports/metrics.json") == read_json(project / "reports/metrics.json")


def test_a_version_is_served_from_its_own_requirements_without_torch(project, tmp_path):
    command("vidcodex", "models", cwd=project)
    (requirements,) = project.glob("mlruns/*/artifacts/model/requirements.txt")
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    scripts, port = tmp_path / "venv/bin", free_port()
    command(scripts / "pip", "install", "--quiet", "--requirement", requirements)
    command(scripts / "python", "-c", "import torch", status=1)

    env = {"PATH": f"{scripts}:/usr/bin:/bin", "PYTHONPATH": ""}
    arguments = ["-m", "models:/pitches@champion", "--env-manager", "local", "--port", port]
    server = start(scripts / "mlflow", "models", "serve", *arguments, cwd=project, env=env)
    videos = [(project / "data/new/foul.mp4").read_bytes(), b"data/new/foul.mp4"]
    rows = [{"video": base64.b64encode(video).decode()} for video in videos]

    def answer():
        assert server.poll() is None, server.stderr.read()
        try:
            url = f"http://127.0.0.1:{port}/invocations"
            return httpx.post(url, json={"dataframe_records": rows}, timeout=60).json()
        except httpx.ConnectError:
            return None

    try:
        clip, path = wait_for(answer)["predictions"]
    finally:
        for process in (*psutil.Process(server.pid).children(recursive=True), server):
            process.kill()
    local = vidcodex.load_model(project=project).score(project / "data/new/foul.mp4")[0]
    assert (clip["label"], clip["logit"], path["status"]) == ("foul", local.logit, "error")

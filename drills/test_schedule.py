"""A real schedule, left alone while the data changes under it."""

import os
import signal
import time

import httpx
import numpy as np
import pandas as pd
import pytest

from factory import factory_rows
from helpers import SCRIPTS, command, free_port, processes_in, wait_for, write_table
from projects import keep_clips, roles
from schedules import Prefect, is_up, running

NOTES_WHEN_IT_WAS_DUE = """
from prefect import flow
from prefect.runtime import flow_run

@flow
def retrain():
    with open("due", "a") as file:
        print(flow_run.scheduled_start_time.timestamp(), file=file)
"""


def shuffle_training_labels(project):
    clips = pd.read_parquet(project / "build/data/clips.parquet").query("split == 'train'")
    wrong = dict(
        zip(clips["video"], np.random.default_rng(0).permutation(clips["label"]), strict=True)
    )
    wrong = dict(list(wrong.items())[::2])
    return lambda table: table.assign(label=table["video"].map(wrong).fillna(table["label"]))


def scores(project):
    command("vidcodex", "score", "data/new", "--out", "scores.jsonl", cwd=project)
    return (project / "scores.jsonl").read_text()


def test_a_holiday(project):
    port, first_scores, seen = free_port(), scores(project), []

    def next_news():
        while True:
            run, summary = prefect.ended(seen)
            seen.append(run["id"])
            if "Nothing was new" not in summary:
                return run, summary

    with running("vidcodex", "schedule", "--cron", "* * * * *", "--port", port, cwd=project):
        wait_for(lambda: is_up(port))
        prefect = Prefect(port, (project / ".vidcodex/prefect/password").read_text())
        assert httpx.post(f"{prefect.url}/flow_runs/filter").status_code == 401
        listening = (s for p in processes_in(project) for s in p.net_connections())
        assert {s.laddr.ip for s in listening if s.status == "LISTEN"} == {"127.0.0.1"}

        run, summary = prefect.ended()
        assert "Nothing was new, and version 1" in summary
        print(f"A scheduled run with nothing new took {run['total_run_time']:.0f} s")  # noqa: T201

        keep_clips(project, 400)
        assert "Version 2 is the new champion" in next_news()[1]

        keep_clips(project, 400, shuffle_training_labels(project))
        assert "have changed label" in " ".join(next_news()[1].split())
        assert roles(project) == {3: "challenger", 2: "champion", 1: ""}

        keep_clips(project, 400, lambda table: table.drop(columns="label"))
        run, summary = next_news()
        assert run["state"]["type"] == "FAILED"
        assert "no 'label' column" in run["state"]["message"]
        assert "no 'label' column" in " ".join(summary.split())
        tasks = prefect.find("task_runs", flow_runs={"id": {"any_": [run["id"]]}})
        assert {task["run_count"] for task in tasks} == {1}
        assert "Unfinished last run" in command("vidcodex", "models", cwd=project).stdout
    wait_for(lambda: not processes_in(project), 15)

    assert scores(project) != first_scores
    command("vidcodex", "rollback", cwd=project)
    assert scores(project) == first_scores
    keep_clips(project, 400)
    assert "took it out of service" in " ".join(
        command("vidcodex", "run", cwd=project).stdout.split()
    )
    assert roles(project)[1] == "champion"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "systemctl stop"])
def test_runs_that_fall_due_after_a_clean_stop_start_when_it_is_back(tmp_path, stop):
    table, project = write_table(tmp_path / "t.csv", factory_rows(10)), tmp_path / "p"
    command("vidcodex", "init", project, "--annotations", table, "--preset", "fast")
    (project / "flows/retrain.py").write_text(NOTES_WHEN_IT_WAS_DUE)
    (notes := project / "due").touch()
    schedule = ["vidcodex", "schedule", "--cron", "* * * * * */30", "--port", free_port()]

    def ran():
        return set(map(float, notes.read_text().split()))

    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job's is off.
    with running(*schedule, cwd=project) as process:
        signal.signal(signal.SIGINT, before)
        wait_for(ran)
        process.send_signal(stop)
        wait_for(lambda: not processes_in(project), 30)
    missed = (time.time() // 30 + 1) * 30
    wait_for(lambda: time.time() > missed)
    assert missed not in ran()
    with running(*schedule, cwd=project):
        wait_for(lambda: max(ran()) >= missed)  # The earliest starts first.
    assert missed in ran()


def test_both_flows_run_on_a_teams_server(project, tmp_path):
    port, password = free_port(), "team:" + os.urandom(8).hex()
    env = {
        "PREFECT_HOME": str(tmp_path / "prefect"),
        "PREFECT_API_URL": f"http://127.0.0.1:{port}/api",
        "PREFECT_API_AUTH_STRING": password,
        "PREFECT_SERVER_API_AUTH_STRING": password,
        "PATH": f"{SCRIPTS}:{os.environ['PATH']}",
    }
    prefect = Prefect(port, password)
    with running("prefect", "server", "start", "--no-ui", "--port", port, cwd=tmp_path, env=env):
        wait_for(lambda: is_up(port))
        command("prefect", "work-pool", "create", "vidcodex", "--type", "process", env=env)
        command("prefect", "--no-prompt", "deploy", "--all", cwd=project, env=env)
        with running("prefect", "worker", "start", "--pool", "vidcodex", cwd=tmp_path, env=env):
            command("prefect", "deployment", "run", "retrain/pitches", env=env)
            run, summary = prefect.ended()
            assert "version 1 is still the champion" in summary
            command(
                "prefect", "deployment", "run", "score/pitches", "-p", "clips=data/new", env=env
            )
            assert prefect.ended([run["id"]])[0]["state"]["type"] == "COMPLETED"
    assert len((project / "reports/scores.jsonl").read_text().splitlines()) == 5

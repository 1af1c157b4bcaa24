"""One stack, from its first start to its restoration. Each test builds on those before it."""

import json
import re
import subprocess
import time
from contextlib import ExitStack

import httpx
import pytest

from drills.deployment.local.network import GATEWAY
from helpers import wait_for
from projects import set_params
from team import GROUPS, MLFLOW, PREFECT, S3, sandbox
from vidcodex.utils.files import read_json

READER = {"username": "scorer", "password": "for this drill alone"}
KUBERAY_OPTIONS = "--block --metrics-export-port=8080 --dashboard-agent-listen-port=52365"
LEAP_DAYS = "0 2 29 2 *"
NOT_ADMIN = [None, ("admin", ""), ("admin", "password"), ("admin", "password1234")]


def test_no_service_runs_as_root(team):
    for container in team.stack.containers.values():
        assert container.processes()[0].uids().effective != 0


@pytest.mark.parametrize("auth", NOT_ADMIN)
@pytest.mark.parametrize(
    "url",
    [
        f"{MLFLOW}/api/2.0/mlflow/registered-models/search",
        f"{MLFLOW}/api/2.0/mlflow-artifacts/artifacts",
        f"{PREFECT}/api/work_pools/vidcodex",
    ],
)
def test_mlflow_and_prefect_refuse_strangers(team, url, auth):
    assert httpx.get(url, auth=auth).status_code == 401


def test_storage_refuses_strangers_and_keeps_its_accounts_apart(team):
    assert httpx.get(f"{S3}/dvc").status_code == 403
    assert httpx.put(f"{S3}/mlflow/planted", content=b"x").status_code == 403
    listing = "import boto3, sys; boto3.client('s3').list_objects_v2(Bucket=sys.argv[1])"
    assert team["prefect-worker"].exec("python", "-c", listing, "dvc").returncode == 0
    assert "AccessDenied" in team["prefect-worker"].exec("python", "-c", listing, "mlflow").stderr


def test_only_the_storage_gateway_can_be_reached(team):
    table = subprocess.check_output([*team["s3"].network, "ss", "-Hltn"], text=True)
    places = (line.split()[3].rpartition(":") for line in table.splitlines())
    listening = {int(port) for host, _, port in places if host != "127.0.0.1"}
    assert listening == {8333, 18333}
    grpc = team["ray-worker"].exec("openssl", "s_client", "-quiet", "-alpn", "h2", "s3:18333")
    assert "certificate required" in grpc.stderr


@pytest.mark.parametrize("user", ["postgres", "mlflow", "prefect"])
def test_postgres_refuses_strangers(team, user):
    connect = f"import psycopg; psycopg.connect(host='postgres', user='{user}')"
    assert "no password supplied" in team["ray-worker"].exec("python", "-c", connect).stderr


@pytest.mark.parametrize("setting", ["RAY_AUTH_MODE=disabled", "RAY_AUTH_TOKEN=wrong"])
def test_ray_refuses_strangers(team, setting):
    ask = ["ray", "health-check", "--address", "ray-head:6379"]
    refused = team["ray-worker"].exec("env", setting, *ask)
    assert refused.returncode != 0
    assert "auth" in (refused.stdout + refused.stderr).lower()
    assert team["ray-worker"].exec(*ask).returncode == 0


def test_a_deployed_flow_retrains_on_the_cluster_pushes_and_registers(team):
    assert team["ray-worker"].exec("ls", "/project").stdout == ""
    assert team["ray-worker"].exec("ls", str(team.data)).returncode != 0

    run = team.start("retrain")
    wait_for(lambda: _is_searching(team) or team.has_ended(run), 900)
    assert _is_searching(team)
    team.complete(run)

    assert team.aliases() == {"champion": 1}
    assert not (team.project / "mlflow.db").exists()
    assert "are in sync" in team["prefect-worker"].exec("dvc", "status", "--cloud").stdout


def test_the_commands_of_the_docs_work(team):
    worker = team["prefect-worker"]
    assert "champion" in worker.exec("vidcodex", "models").stdout
    assert "CPU" in worker.exec("ray", "status").stdout
    schedule = ["schedule", "create", "retrain/pitches", "--cron", LEAP_DAYS]
    assert worker.exec("prefect", "deployment", *schedule).returncode == 0


def test_the_scoring_image_scores_with_the_champion_and_cannot_change_it(team, tmp_path):
    team.mlflow.post("users/create", json=READER).raise_for_status()
    _score_with_champion(team, tmp_path)
    alias = {"name": "pitches", "alias": "champion", "version": "1"}
    moved = team.mlflow.post("registered-models/alias", json=alias, auth=tuple(READER.values()))
    assert moved.status_code == 403


def test_the_deployed_scoring_flow_scores(team):
    team.complete(team.start("score", clips=str(team.data / "new")))
    records = _records(team.project / "reports/scores.jsonl")
    assert [record["status"] for record in records] == ["ok"] * 5


def test_a_run_outlasts_a_killed_ray_worker_and_a_restart_of_mlflow(team):
    run, metrics = _start_a_search(team, seed=1), team.project / "reports/metrics.json"
    metrics.unlink()
    team["ray-worker"].stop(kill=True)
    team["mlflow"].stop(kill=True)
    team.stack.up()  # As `restart: unless-stopped` does.
    wait_for(lambda: metrics.exists() or team.has_ended(run), 900)
    team["mlflow"].stop(kill=True)  # Registration comes next.
    time.sleep(15)
    assert not team.has_ended(run)
    team.stack.up()
    team.complete(run)
    _assert_searched_in_full(team)
    assert team.newest_version() == 2


def test_a_run_fails_clearly_if_the_ray_worker_stays_away_and_the_next_completes_it(team):
    set_params(team.project, {"train.workers": 2})  # Ray Train too, which no run has used yet.
    run = _start_a_search(team, seed=2)
    team["ray-worker"].stop(kill=True)
    ending = team.ending(run)
    assert ending["type"] == "FAILED"
    assert "needs 1 CPU, but the Ray cluster has 0" in ending["message"]
    assert team.newest_version() == 2

    team.stack.up()
    team.complete(team.start("retrain"))
    _assert_searched_in_full(team)
    assert team.newest_version() == 3


def test_no_secret_is_in_logs_runs_reports_or_git(team):
    dumped = team["postgres"].exec("pg_dumpall")
    assert "retraining" in dumped.stdout
    (team.stack.logs / "databases.sql").write_text(dumped.stdout)
    objects = "git cat-file --batch-all-objects --batch | tr -cd '[:print:]'"
    commit = "git add --all && git -c user.name=T -c user.email=t@example.com commit -m Retrain"
    assert team["prefect-worker"].exec("sh", "-c", commit).returncode == 0
    history = team["prefect-worker"].exec("sh", "-c", objects)
    assert "md5" in history.stdout
    (team.stack.logs / "git.txt").write_text(history.stdout)
    ray_logs = [team[name].root / "tmp" for name in ("ray-head", "ray-worker", "prefect-worker")]

    places = [team.project, team.stack.logs, team.stack.volumes, *ray_logs, team.infra]
    grep = ["grep", "--recursive", "--files-with-matches", "--fixed-strings", "--file=-", *places]
    secrets = "\n".join(team.secrets.values())
    found = subprocess.run(grep, input=secrets, capture_output=True, text=True)
    assert found.stdout.split() == [str(team.infra / ".env")]


def test_a_backup_brings_back_the_champion_the_data_and_the_schedules(team, tmp_path):
    deployment = team.prefect.get("deployments/name/retrain/pitches").json()["id"]
    aliases, archive = team.aliases(), tmp_path / "stack.tar.gz"
    assert "PostgreSQL is running" in team.run_tool("backup", stdout=archive)

    team.stack.down()
    assert team.run_tool("backup", stdout=archive) == ""
    assert "The volumes hold data" in team.run_tool("restore", stdin=archive)
    subprocess.run(["rm", "-r", *team.stack.volumes.iterdir(), team.project / ".dvc/cache"])
    (cut := tmp_path / "cut.tar.gz").write_bytes(archive.read_bytes()[:-1000])
    assert "nothing was restored" in team.run_tool("restore", stdin=cut)
    assert team.run_tool("restore", stdin=archive) == ""
    team.stack.up()

    assert team.aliases() == aliases
    _score_with_champion(team, tmp_path)
    (schedule,) = team.prefect.get(f"deployments/{deployment}/schedules").json()
    assert schedule["schedule"]["cron"] == LEAP_DAYS
    manifest = (team.project / "build/model/manifest.json").read_bytes()
    pulled = team["prefect-worker"].exec("sh", "-c", "rm -r build/model && dvc pull")
    assert (team.project / "build/model/manifest.json").read_bytes() == manifest, pulled.stderr


def test_the_database_upgrade_of_the_docs_runs(team):
    uri = re.search(r"postgresql\S+", " ".join(team["mlflow"].service["command"]))[0]
    done = team["mlflow"].exec("mlflow", "db", "upgrade", uri)
    assert done.returncode == 0, done.stderr
    assert "champion" in team.aliases()


def test_the_kuberay_manifests_commands_form_a_cluster(team):
    """KubeRay's part is played here: it adds a few options, and passes them in a variable."""
    roles = {"backup": "--head --dashboard-host=0.0.0.0", "restore": "--address=backup:6379"}
    with ExitStack() as pods:
        started = []
        for group, (host, role) in zip(GROUPS, roles.items(), strict=True):  # On spare addresses.
            (spec,) = group["template"]["spec"]["containers"]
            options = " ".join(f"--{key}={value}" for key, value in group["rayStartParams"].items())
            env = {
                **team["prefect-worker"].service["environment"],
                **{entry["name"]: entry["value"] for entry in spec["env"] if "value" in entry},
                "KUBERAY_GEN_RAY_START_CMD": f"ray start {role} {options} {KUBERAY_OPTIONS}",
                "RAY_ADDRESS": "127.0.0.1:6379" if group is GROUPS[0] else "backup:6379",
            }
            probe = f": < /dev/tcp/{host}/{spec['readinessProbe']['tcpSocket']['port']}"
            service = {
                "image": "vidcodex",
                "entrypoint": spec["command"],
                "command": spec["args"],
                "environment": env,
                "healthcheck": {"test": ["CMD", "bash", "-c", probe]},
            }
            started.append(pods.enter_context(team.stack.create(host, service)))
            if group is GROUPS[0]:
                started[-1].mount(team.project, "/project", read_only=True)
            started[-1].start()
            wait_for(started[-1].is_healthy)
        head = started[0]
        wait_for(lambda: head.is_healthy() and "started!" in head.log.read_text())
        count = "from vidcodex.ops.ray.cluster import *\nwith ray_session(): print(gpu_count())"
        counted = head.exec("python", "-c", count)
        assert counted.stdout == "1\n", counted.stderr


def test_no_service_called_outside(team):
    assert team.stack.network.escapes() == []
    # The watch is alive: it sees a call to the network's own gateway.
    team["ray-worker"].exec("curl", "--max-time", "1", GATEWAY)
    assert wait_for(team.stack.network.escapes, 10)


def _is_searching(team):
    titles = subprocess.run(["ps", "-eo", "pid=,args="], capture_output=True, text=True).stdout
    trials = {int(line.split()[0]) for line in titles.splitlines() if "ray::Implicit" in line}
    return any(process.pid in trials for process in team["ray-worker"].processes())


def _start_a_search(team, *, seed):
    """Give the run once one of its trials has ended."""
    set_params(team.project, {"seed": seed, "search.trials": 4})
    run = team.start("retrain")
    wait_for((team.project / ".vidcodex/trials.json").exists)
    assert _is_searching(team)
    return run


def _assert_searched_in_full(team):
    trials = read_json(team.project / "build/search.json")["trials"]
    assert [trial["error"] for trial in trials] == [""] * 4


def _score_with_champion(team, folder):
    """From an empty cache, with no project and no key to the storage."""
    settings = {
        "MLFLOW_TRACKING_URI": MLFLOW,
        "MLFLOW_TRACKING_USERNAME": READER["username"],
        "MLFLOW_TRACKING_PASSWORD": READER["password"],
    }
    folder.chmod(0o777)
    with sandbox("vidcodex-scoring", folder, network=["env"], environment=settings) as image:
        image.mount(team.data / "new", "/clips", read_only=True)
        out = folder / "scores.jsonl"
        image.check("score", "/clips", "--model", "models:/pitches@champion", "--out", out)
    tags = team.mlflow.get("registered-models/alias?name=pitches&alias=champion").json()
    champion = next(t["value"] for t in tags["model_version"]["tags"] if t["key"] == "bundle_hash")
    assert [(r["status"], r["model"]) for r in _records(out)] == [("ok", champion)] * 5


def _records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]

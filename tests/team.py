"""What the members of a team do with the images and the stack."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
from dotenv import dotenv_values
from ruamel.yaml import YAML

from drills.deployment.local.container import Container
from helpers import REPOSITORY, wait_for

OWNER = "4321:4321"  # Of the project. No image knows this user.
SMALL = [
    f"--set={pair}"
    for pair in (
        "search.trials=2",
        "train.hidden=64",
        "video.frames=8",
        "video.size=128",
        "data.ignore_labels=[none]",
    )
]
LOOPBACK_ONLY = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
MLFLOW, PREFECT, S3 = "http://127.0.0.1:5000", "http://127.0.0.1:4200", "http://127.0.0.1:8333"
CLUSTER, POLICY = YAML(typ="safe").load_all(REPOSITORY / "infra/kuberay.yaml")
GROUPS = [CLUSTER["spec"]["headGroupSpec"], *CLUSTER["spec"]["workerGroupSpecs"]]


def configured_infra(home, *folders):
    """Give a copy of infra/ with secrets of its own."""
    infra = shutil.copytree(REPOSITORY / "infra", home / "infra", ignore=lambda *_: [".env"])
    subprocess.run([infra / "configure", *folders], check=True)
    return infra


def read_secrets(infra):
    settings = dotenv_values(infra / ".env").items()
    return {name: value for name, value in settings if not name.startswith(("PROJECT", "DATA"))}


class Sandbox(Container):
    def check(self, *command, status=0):
        done = self.run(*map(str, command), capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr


@contextmanager
def sandbox(image, folder, *, network=LOOPBACK_ONLY, **service):
    """Like `docker run`, with `folder` mounted at its own path."""
    service = {"image": image, **service}
    with Sandbox("localhost", service, network=network, log=folder / "log") as container:
        (container.root / "etc/hosts").write_text("127.0.0.1 localhost\n")
        container.mount(folder, str(folder))
        yield container


class Team:
    def __init__(self, stack, infra, project, data):
        self.stack, self.infra, self.project, self.data = stack, infra, project, data
        self.secrets = read_secrets(infra)
        self.mlflow = self._client(f"{MLFLOW}/api/2.0/mlflow", "MLFLOW_PASSWORD")
        self.prefect = self._client(f"{PREFECT}/api", "PREFECT_PASSWORD")

    def __getitem__(self, service):
        return self.stack.containers[service]

    def start(self, flow, **parameters):
        """Ask for a run of a deployed flow, and give its id."""
        deployment = self.prefect.get(f"deployments/name/{flow}/pitches").json()["id"]
        request = {"parameters": parameters}
        return self.prefect.post(f"deployments/{deployment}/create_flow_run", json=request).json()[
            "id"
        ]

    def has_ended(self, run):
        time.sleep(1)  # This is polled.
        return self._state(run)["type"] in ("COMPLETED", "FAILED", "CRASHED")

    def ending(self, run):
        wait_for(lambda: self.has_ended(run), 900)
        return self._state(run)

    def run_tool(self, name, *, stdin=None, stdout=None):
        """Like `docker compose run NAME`. Give its complaint, if it fails."""
        with (
            self.stack.create(name, self.stack.services[name]) as tool,
            Path(stdin or os.devnull).open("rb") as source,
            Path(stdout or os.devnull).open("wb") as sink,
        ):
            done = tool.run(stdin=source, stdout=sink, stderr=subprocess.PIPE)
        return done.stderr.decode() or "failed" if done.returncode else ""

    def complete(self, run):
        state = self.ending(run)
        assert state["type"] == "COMPLETED", state["message"]

    def model(self):
        return self.mlflow.get("registered-models/get?name=pitches").json()["registered_model"]

    def aliases(self):
        return {entry["alias"]: int(entry["version"]) for entry in self.model()["aliases"]}

    def newest_version(self):
        return max(int(version["version"]) for version in self.model()["latest_versions"])

    def _state(self, run):
        return self.prefect.get(f"flow_runs/{run}").json()["state"]

    def _client(self, url, password):
        return httpx.Client(base_url=url, auth=("admin", self.secrets[password]), timeout=60)

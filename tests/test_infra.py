"""What can be checked of the deployment files with no engine. drills/deployment runs them."""

import re
import shlex
import stat
import subprocess
from importlib import metadata

import pytest
from dotenv import dotenv_values
from ruamel.yaml import YAML

from helpers import REPOSITORY
from team import CLUSTER, configured_infra, read_secrets
from vidcodex.utils.privacy import SWITCHES

COMPOSE = (REPOSITORY / "infra/compose.yaml").read_text()
SERVICES = YAML(typ="safe").load(COMPOSE)["services"]
DOCKERFILE = (REPOSITORY / "Dockerfile").read_text().replace("\\\n", " ")


@pytest.fixture
def infra(tmp_path):
    return configured_infra(tmp_path, REPOSITORY)


def test_the_first_start_makes_each_setting_that_compose_requires(infra):
    assert set(dotenv_values(infra / ".env")) == set(re.findall(r"\$\{(\w+):\?", COMPOSE))
    assert stat.S_IMODE((infra / ".env").stat().st_mode) == 0o600


def test_secrets_are_long_and_never_the_same(infra, tmp_path):
    other = configured_infra(tmp_path / "other", REPOSITORY)
    secrets = [*read_secrets(infra).values(), *read_secrets(other).values()]
    assert len(set(secrets)) == len(secrets) == 18
    assert min(map(len, secrets)) >= 48


def test_a_later_start_keeps_the_secrets_and_the_users_settings(infra, tmp_path):
    with (infra / ".env").open("a") as settings:
        settings.write("RAY_WORKERS=2")
    before = dict(dotenv_values(infra / ".env"))
    subprocess.run([infra / "configure"], check=True)
    assert dotenv_values(infra / ".env") == before

    (data := tmp_path / "my clips é").mkdir()
    subprocess.run([infra / "configure", REPOSITORY, data], check=True)
    assert dotenv_values(infra / ".env") == before | {"DATA": str(data)}


def test_a_folder_that_is_no_project_is_refused(infra, tmp_path):
    done = subprocess.run([infra / "configure", tmp_path], capture_output=True, text=True)
    assert done.returncode == 2
    assert "is not a vidcodex project" in done.stderr


def test_ports_are_on_loopback_and_lasting_services_have_health_checks():
    ports = [port for service in SERVICES.values() for port in service.get("ports", [])]
    assert [port.split(":")[0] for port in ports] == ["127.0.0.1"] * 3
    assert all("healthcheck" in s for s in SERVICES.values() if "profiles" not in s)


def test_the_servers_get_the_librarys_privacy_switches():
    words = (shlex.split(line)[1:] for line in DOCKERFILE.splitlines() if line.startswith("ENV "))
    settings = dict(word.split("=", 1) for line in words for word in line)
    assert settings.items() >= SWITCHES.items()


def test_both_images_look_where_gke_mounts_the_driver():
    base = DOCKERFILE.split("\nFROM ")[1]
    assert "ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64" in base
    assert all(f"FROM base AS {target}" in DOCKERFILE for target in ("training", "scoring"))


def test_the_manifest_names_the_ray_that_is_installed():
    assert CLUSTER["spec"]["rayVersion"] == metadata.version("ray")

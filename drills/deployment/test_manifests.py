"""The Compose files and the KubeRay manifest, before their validators."""

import json
import secrets
import subprocess
from contextlib import ExitStack

import pytest

from drills.deployment.local.stack import read_services
from helpers import REPOSITORY, free_port, wait_for
from team import CLUSTER, GROUPS, POLICY, configured_infra


def test_compose_accepts_the_gpu_override_and_the_optional_settings(tmp_path):
    infra = configured_infra(tmp_path, REPOSITORY)
    with (infra / ".env").open("a") as settings:
        settings.write("COMPOSE_FILE=compose.yaml:compose.gpu.yaml\nRAY_WORKERS=3\n")
        settings.write("RAY_WORKER_CPUS=4\nMLFLOW_PUBLIC_HOST=mlflow.example.com\n")
    services = read_services(infra)
    for name in ("ray-worker", "prefect-worker"):
        (gpus,) = services[name]["deploy"]["resources"]["reservations"]["devices"]
        assert gpus["capabilities"] == ["gpu"]
    assert services["ray-worker"]["deploy"]["replicas"] == 1
    assert services["ray-worker"]["command"][-2:] == ["--num-cpus", "4"]
    assert services["mlflow"]["command"][-1].endswith(",mlflow.example.com")


def test_compose_starts_nothing_without_the_secrets(tmp_path):
    infra = configured_infra(tmp_path, REPOSITORY)
    (infra / ".env").unlink()
    with pytest.raises(subprocess.CalledProcessError):
        read_services(infra)


def test_rays_own_reader_finds_the_gpu_workers():
    from ray.autoscaler._private.kuberay import autoscaling_config

    cluster = {**CLUSTER, "metadata": {"name": "vidcodex", "namespace": "default"}}
    config = autoscaling_config._derive_autoscaling_config_from_ray_cr(cluster)
    offered = {name: kind["resources"] for name, kind in config["available_node_types"].items()}
    assert (offered["gpu"]["GPU"], offered["gpu"]["CPU"], offered["headgroup"]["CPU"]) == (1, 8, 0)


def test_kubernetes_admits_the_pods_as_restricted_and_the_network_policy(admit):
    assert admit(POLICY) == ""
    for group in GROUPS:
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "ray"}, **group["template"]}
        assert admit(pod) == ""
        assert "unknown field" in admit({**pod, "spec": {**pod["spec"], "volume": []}})
        assert "PodSecurity" in admit({**pod, "spec": {**pod["spec"], "securityContext": {}}})


@pytest.fixture
def admit(tmp_path):
    """Give a function that submits an object to a real API server, and returns any complaint."""
    token, key = secrets.token_hex(), tmp_path / "key.pem"
    (tmp_path / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    subprocess.run(["openssl", "genrsa", "-out", key], check=True)
    store, peers, port = f"http://127.0.0.1:{free_port()}", free_port(), free_port()
    etcd = f"""etcd --listen-client-urls {store} --advertise-client-urls {store}
        --listen-peer-urls http://127.0.0.1:{peers}"""
    server = f"""kube-apiserver --etcd-servers {store} --cert-dir . --token-auth-file tokens.csv
        --bind-address 127.0.0.1 --secure-port {port} --advertise-address 127.0.0.1
        --endpoint-reconciler-type none --disable-admission-plugins ServiceAccount
        --service-account-issuer drill --service-account-key-file {key}
        --service-account-signing-key-file {key}"""
    client = f"""kubectl --server https://127.0.0.1:{port} --certificate-authority apiserver.crt
        --token {token} --cache-dir . --kubeconfig /dev/null"""

    def kubectl(arguments, given=None):
        words = f"{client} {arguments}".split()
        done = subprocess.run(words, input=given, cwd=tmp_path, capture_output=True, text=True)
        return done.stderr if done.returncode else ""

    with ExitStack() as stack:
        for command in (etcd, server):
            process = subprocess.Popen(command.split(), cwd=tmp_path, stderr=subprocess.DEVNULL)
            stack.callback(stack.enter_context(process).kill)
        restrict = "label namespace default pod-security.kubernetes.io/enforce=restricted"
        wait_for(lambda: not kubectl(restrict), 60)
        submit = "create --dry-run=server --validate=strict --filename -"
        yield lambda manifest: kubectl(submit, json.dumps(manifest))

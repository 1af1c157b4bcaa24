"""A Ray cluster on loopback: a head with no CPU, and workers that cannot see the driver's files."""

import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from unittest import mock

import pytest

# Mounts that only the worker has, each hiding a folder behind an empty one.
HIDING = 'while [ "$1" != -- ]; do mount -t tmpfs none "$1" || exit; shift; done; shift; exec "$@"'
OWN_MOUNTS = ["unshare", "--mount", "--map-root-user"]


class Cluster:
    """Give `env` to a new process: Ray reads it on import."""

    def __init__(self, stack, hidden):
        self._stack, self._hidden = stack, hidden
        self._scratch = stack.enter_context(
            tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True)
        )
        self.env = {
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "GLOO_SOCKET_IFNAME": "lo",
        }
        _, self.env["RAY_ADDRESS"] = self._start([], "", 0)

    def add_worker(self, cpus):
        """Give the worker's process. Closing its stdin ends it."""
        hiding = [*OWN_MOUNTS, "sh", "-c", HIDING, "sh", *map(str, self._hidden), "--"]
        return self._start(hiding, self.env["RAY_ADDRESS"], cpus)[0]

    def _start(self, wrapper, head, cpus):
        node = subprocess.Popen(
            [*wrapper, sys.executable, __file__, head, str(cpus), self._scratch],
            cwd="/",
            env={**os.environ, **self.env},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        address = self._stack.enter_context(node).stdout.readline().strip()
        assert address, "a Ray node did not start"
        return node, address


@contextmanager
def ray_cluster(*hidden, cpus=2):
    if subprocess.run([*OWN_MOUNTS, "true"], capture_output=True).returncode:
        pytest.skip("needs mount namespaces, to hide folders from the worker")
    with ExitStack() as stack:
        cluster = Cluster(stack, hidden)
        cluster.worker = cluster.add_worker(cpus)
        yield cluster


def _serve(head, cpus, scratch):
    """Not `ray start`, which reports to Ray's makers, and probes cloud metadata addresses."""
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    place = {"gcs_address": head} if head else {"temp_dir": scratch, "include_dashboard": False}
    sizes = {"num_cpus": int(cpus), "num_gpus": 0, "object_store_memory": 500_000_000}
    with mock.patch.object(Node, "start_api_server"):
        node = Node(RayParams(**place, **sizes, no_monitor=True), head=not head)
    os.write(1, f"{node.gcs_address}\n".encode())
    sys.stdin.read()


if __name__ == "__main__":
    _serve(*sys.argv[1:])

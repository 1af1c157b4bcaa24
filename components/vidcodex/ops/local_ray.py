"""Start a Ray of our own, which stays on loopback and ends with its caller."""

import math
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from vidcodex.video.workers import core_count

SETTINGS = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On Linux too, this makes the node's IP loopback.
    "RAY_AUTH_MODE": "token",
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "0.1",
    "GLOO_SOCKET_IFNAME": "lo0" if os.uname().sysname == "Darwin" else "lo",
    "NCCL_SOCKET_IFNAME": "lo",
}
# Ray reads these as it is imported, so modules that use it import this one first.
os.environ.update(SETTINGS, RAY_AUTH_TOKEN=secrets.token_hex(32))

import ray  # noqa: E402
from ray._private.node import Node  # noqa: E402


@contextmanager
def local_ray() -> Iterator[Path]:
    """Run Ray on this machine's cores and GPUs. Yield a scratch folder that ends with it."""
    # Not TMPDIR: Ray adds 68 bytes to this path, and a socket's may have only 107.
    with tempfile.TemporaryDirectory(prefix="ray-", dir="/tmp", ignore_cleanup_errors=True) as temp:
        # Even with no dashboard, this server would start, and probe cloud metadata addresses.
        with mock.patch.object(Node, "start_api_server"):
            ray.init(
                address="local", include_dashboard=False, num_cpus=core_count(), _temp_dir=temp
            )
        try:
            yield Path(temp)
        finally:
            ray.shutdown()


def gpu_count() -> int:
    return int(ray.cluster_resources().get("GPU", 0))


def gpu_share(jobs_at_once: int) -> float:
    """Give the part of a GPU that each job gets, so that all fit."""
    gpus = gpu_count()
    return 1 / math.ceil(jobs_at_once / gpus) if gpus else 0

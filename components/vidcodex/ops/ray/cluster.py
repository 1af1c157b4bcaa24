"""Join the Ray cluster at RAY_ADDRESS, or start a Ray of our own, which stays on loopback."""

import _thread
import logging
import math
import os
import secrets
import shutil
import socket
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import psutil
import ray

from vidcodex.errors import InputError, TransientError
from vidcodex.ops.addresses import ray_address
from vidcodex.ops.ray import internals
from vidcodex.utils.cuda import Library, Obstacle, cuda_obstacle, warn_of_cpu
from vidcodex.utils.parallel import core_count
from vidcodex.utils.processes import collect_seldom

ON_LOOPBACK = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On Linux too, this makes the node's IP loopback.
    "RAY_AUTH_MODE": "token",
    "GLOO_SOCKET_IFNAME": "lo0" if os.uname().sysname == "Darwin" else "lo",
    "NCCL_SOCKET_IFNAME": "lo",
}
QUICK_REPORTS = {"RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "0.1"}
SCRATCH = Path("/tmp")  # Not TMPDIR: Ray adds 68 bytes to this path, and a socket's may have 107.
PROBE_SHARE = 0.01  # Of a GPU.
MAX_AT_ONCE = 8  # Trials or ablations.
PATIENCE_S = 90  # For a lost node to come back.

if "RAY_RAYLET_PID" in os.environ:  # A worker, which has torch yet to load.
    collect_seldom()

_needed: dict[str, float] = {}  # By the session that is open.
_settings = ExitStack()  # Undoes what that session has set.


@contextmanager
def ray_session() -> Iterator[Path]:
    """Yield a scratch folder that ends with the session. Workers may not see it."""
    _sweep_scratch()
    is_callers = ray.is_initialized()  # A program that has started Ray itself keeps it.
    prefix = f"vidcodex-ray-{os.getpid()}-"
    with (
        tempfile.TemporaryDirectory("", prefix, SCRATCH, ignore_cleanup_errors=True) as scratch,
        _settings,
    ):
        try:
            set_for_session(QUICK_REPORTS)
            if not is_callers:
                _connect(scratch)
            with _watching_resources():
                yield Path(scratch)
        except ray.exceptions.RayError as error:
            if isinstance(error, ray.exceptions.RayTaskError):  # The work itself failed.
                raise
            raise TransientError(f"Ray: {error}") from error
        finally:
            _needed.clear()
            _gpu_obstacle.cache_clear()
            if not is_callers:
                internals.shut_down()


def set_for_session(variables: Mapping[str, str]) -> None:
    """Set those that the user has not, until the session ends."""
    for name in variables.keys() - os.environ.keys():
        os.environ[name] = variables[name]
        _settings.callback(os.environ.pop, name, None)


def require(*, cpus: float = 0, gpus: float = 0, reason: str = "This step") -> None:
    """Refuse work that Ray would wait for without end, now or once nodes are lost."""
    if lack := _lack({"CPU": cpus, "GPU": gpus}):
        raise InputError(f"{reason} needs {lack}.")
    _needed.update(CPU=cpus, GPU=gpus)


def cpu_count() -> int:
    return int(_capacity("CPU"))


def gpu_count(library: Library = "torch") -> int:
    """Count the GPUs if `library` can use them. Ray counts any make, with any driver."""
    if not (offered := int(_capacity("GPU"))) or not (obstacle := _gpu_obstacle(library)):
        return offered
    if ray_address():
        warn_of_cpu(f"on a GPU worker, {obstacle.cause}")
    elif obstacle.has_gpu:
        warn_of_cpu(obstacle.cause)
    return 0


@cache
def _gpu_obstacle(library: Library) -> Obstacle | None:
    """Ask a worker that has a GPU, since the driver's node may have none."""
    before = dict(_needed)
    require(gpus=1)
    obstacle = ray.get(ray.remote(num_cpus=0, num_gpus=PROBE_SHARE)(_probe).remote(library))
    _needed.update({"GPU": 0} | before)
    return obstacle


def _probe(library: Library) -> Obstacle | None:
    return cuda_obstacle(library)


def gpu_share(jobs_at_once: int) -> float:
    """Give the part of a GPU that each job gets, so that all fit."""
    gpus = gpu_count()
    # Rounded down to Ray's precision, or six sixths would be more than one.
    return 10_000 // math.ceil(jobs_at_once / gpus) / 10_000 if gpus else 0


def map_on_ray[R](work: Callable[..., R], jobs: Sequence[object], shared: object) -> Iterator[R]:
    """Yield `work(job, shared)` in order. `shared` goes through the object store, once."""
    with ray_session():
        require(cpus=1)
        gpus = gpu_share(min(cpu_count(), MAX_AT_ONCE))
        # Without max_calls, Ray would start a new process for each job on a GPU.
        options = ray.remote(num_cpus=1, num_gpus=gpus, max_calls=0)
        task, stored = options(work), ray.put(shared)
        for result in [task.remote(job, stored) for job in jobs]:
            try:
                yield ray.get(result)
            except ray.exceptions.RayTaskError as error:
                raise error.cause from error


def _connect(scratch: str) -> None:
    if address := ray_address():
        _join(address)
    else:
        _settings.callback(internals.reread_environment)  # Once the variables have gone again.
        set_for_session({**ON_LOOPBACK, "RAY_AUTH_TOKEN": secrets.token_hex(32)})
        internals.reread_environment()
        internals.start_own_ray(num_cpus=core_count(), _temp_dir=scratch)


def _join(address: str) -> None:
    host, _, port = address.rpartition(":")
    if "://" in address or not (address == "auto" or port.isdigit()):
        raise InputError(
            f"RAY_ADDRESS is {address}. Give the head's HOST:PORT, or auto, and run vidcodex on a "
            "node of the cluster. Ray Tune and Ray Train do not work through the Ray client."
        )
    try:
        if host:  # Ray itself would try for minutes.
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        # Workers need our dependencies, but get our code from us, so that versions cannot differ.
        code = {"py_modules": [str(Path(__file__).parents[2])]}
        ray.init(address, runtime_env=code, logging_level=logging.WARNING)
    except (OSError, RuntimeError, ray.exceptions.RayError) as error:
        raise TransientError(f"Cannot join the Ray cluster at {address}: {error}") from error


def _capacity(resource: str) -> float:
    """Count the nodes that an autoscaler may add, too."""
    allowed = internals.autoscaler_limits()
    return max(ray.cluster_resources().get(resource, 0), allowed.get(resource, 0))


def _lack(needed: dict[str, float]) -> str | None:
    place = "the Ray cluster" if ray_address() else "this machine"
    for resource, amount in needed.items():
        if amount > (capacity := _capacity(resource)):
            return f"{amount:g} {resource}{'s' if amount > 1 else ''}, but {place} has {capacity:g}"
    return None


@contextmanager
def _watching_resources() -> Iterator[None]:
    """Interrupt the work if what it requires has gone, and does not come back."""
    ended, gave_up = threading.Event(), list[str]()

    def watch() -> None:
        supplied = time.monotonic()
        while not gave_up and not ended.wait(2):
            if not (lack := _lack(dict(_needed))):
                supplied = time.monotonic()
            elif time.monotonic() - supplied > PATIENCE_S:
                gave_up.append(lack)
                _thread.interrupt_main()

    (watcher := threading.Thread(target=watch, daemon=True)).start()
    try:
        yield
    except KeyboardInterrupt:
        if gave_up:
            raise TransientError(f"Nodes were lost. The work needs {gave_up[0]}.") from None
        raise
    finally:
        ended.set()
        watcher.join(timeout=5)


def _sweep_scratch() -> None:
    """Delete the scratch folders of sessions that were killed."""
    for folder in SCRATCH.glob("vidcodex-ray-*-????????"):
        owner = folder.name.split("-")[2]
        if owner.isdigit() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(folder, ignore_errors=True)

"""Every use of Ray's private APIs. They are why its version is pinned."""

import secrets
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any
from unittest import mock

import ray
from ray._private import ray_constants
from ray._private.node import Node
from ray._private.state import state
from ray._raylet import AuthenticationTokenLoader, Config  # type: ignore[attr-defined]

from vidcodex.utils.processes import kill_descendants


def without_api_server() -> AbstractContextManager[object]:
    """Even with no dashboard, this server would start, and probe cloud metadata addresses."""
    return mock.patch.object(Node, "start_api_server")


def reread_environment() -> None:
    """Ray reads its token, its mode and whether to stay on loopback only as it is imported."""
    Config.initialize("")
    AuthenticationTokenLoader.instance().reset_cache()
    ray_constants.ENABLE_RAY_CLUSTER = ray_constants.env_bool(  # type: ignore[attr-defined]
        ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR, not ray_constants.IS_WINDOWS_OR_OSX
    )


def start_own_ray(**options: Any) -> None:
    """Start no autoscaler, and no idle workers: Tune's and Train's need another environment."""
    settings = {"enable_worker_prestart": False, "prestart_worker_first_driver": False}
    with without_api_server(), mock.patch.object(Node, "start_monitor"):
        ray.init("local", include_dashboard=False, _system_config=settings, **options)


def shut_down() -> None:
    """Like `ray.shutdown`, which would give a node of our own a second to end, and then kill it."""
    kill_node = Node.kill_all_processes

    def kill_at_once(node: Node, **options: object) -> None:
        for raylet in node.all_processes.get("raylet", []):
            kill_descendants(raylet.process.pid)
        kill_node(node, check_alive=False)

    with mock.patch.object(Node, "kill_all_processes", kill_at_once):
        ray.shutdown()


def autoscaler_limits() -> dict[str, int]:
    return state.get_max_resources_from_cluster_config() or {}


def keep_idle_actors(controller: Any, trial: Any, count: int) -> None:
    """Tune would keep only one from a round of trials to the next."""
    controller._actor_cache.increase_max(trial.placement_group_factory, count)


def drop_idle_actors(controller: Any) -> None:
    controller._cleanup_cached_actors(force_all=True)


def torch_trainer(*arguments: Any, **options: Any) -> Any:
    """Make a `TorchTrainer` without the cleaner that waits for a dashboard."""
    from ray.train.torch import TorchTrainer

    class Trainer(TorchTrainer):
        def _create_default_callbacks(self) -> list[Any]:
            callbacks = super()._create_default_callbacks()  # type: ignore[misc]
            return [c for c in callbacks if type(c).__name__ != "PlacementGroupCleanerCallback"]

    return Trainer(*arguments, **options)


def file_rendezvous(backend: str, url: str) -> Any:
    """Make a `TorchConfig` whose workers meet through a file, and so listen on no interface."""
    from ray.train.torch import config

    class FileBackend(config._TorchBackend):
        def on_start(self, worker_group: Any, backend_config: Any) -> None:
            worker_group.execute(config._set_torch_distributed_env_vars)
            file = f"{url}-{secrets.token_hex(4)}"  # A restart needs a new one.
            shared = {"backend": backend, "init_method": file, "world_size": len(worker_group)}
            start, join = worker_group.execute_single_async, config._setup_torch_process_group
            ray.get([start(i, join, world_rank=i, **shared) for i in range(len(worker_group))])

    @dataclass
    class FileConfig(config.TorchConfig):
        @property
        def backend_cls(self) -> type[FileBackend]:
            return FileBackend

    return FileConfig(backend)

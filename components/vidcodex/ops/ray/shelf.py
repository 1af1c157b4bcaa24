"""A place where Ray's workers leave things for each other, since they may share no disk."""

from vidcodex.ops.ray import cluster  # noqa: F401  # Before Ray.

# isort: split
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy


class Shelf:
    """It lives on its maker's node, so that it outlasts a worker that is lost."""

    def __init__(self) -> None:
        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        # By default an actor needs a CPU to start, and the driver's node may offer none.
        self._actor: Any = ray.remote(_Items).options(num_cpus=0, scheduling_strategy=here).remote()

    def get(self, key: str) -> Any:
        return ray.get(self._actor.get.remote(key))

    def put(self, key: str, value: object) -> None:
        ray.get(self._actor.put.remote(key, value))


class _Items:
    def __init__(self) -> None:
        self._items: dict[str, object] = {}

    def get(self, key: str) -> object:
        return self._items.get(key)

    def put(self, key: str, value: object) -> None:
        self._items[key] = value

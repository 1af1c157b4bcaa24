"""Run independent jobs side by side, on Ray."""

from vidcodex.ops.cluster import gpu_share, ray_session

# isort: split
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import ray

from vidcodex.video.workers import core_count

Job = TypeVar("Job")
Shared = TypeVar("Shared")
Result = TypeVar("Result")

MAX_AT_ONCE = 8


def map_on_ray(
    work: Callable[[Job, Shared], Result], jobs: Sequence[Job], shared: Shared
) -> Iterator[Result]:
    """Yield `work(job, shared)` in order. `shared` goes through the object store, once."""
    at_once = min(core_count(), MAX_AT_ONCE)
    with ray_session():
        # Without max_calls, Ray would start a new process for each job on a GPU.
        options = ray.remote(
            num_cpus=core_count() // at_once, num_gpus=gpu_share(at_once), max_calls=0
        )
        task, stored = options(work), ray.put(shared)
        for result in [task.remote(job, stored) for job in jobs]:
            try:
                yield ray.get(result)
            except ray.exceptions.RayTaskError as error:
                raise error.cause from error

"""Run independent jobs side by side, on Ray."""

from vidcodex.ops.ray.cluster import MAX_AT_ONCE, cpu_count, gpu_share, ray_session, require

# isort: split
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import ray

Job = TypeVar("Job")
Shared = TypeVar("Shared")
Result = TypeVar("Result")


def map_on_ray(
    work: Callable[[Job, Shared], Result], jobs: Sequence[Job], shared: Shared
) -> Iterator[Result]:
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

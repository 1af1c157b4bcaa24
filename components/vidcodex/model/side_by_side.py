"""Train several networks at once. Each uses one thread, so one alone leaves cores idle."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
import torch._dynamo  # Or each fork would load it, with its first optimizer.

from vidcodex.forks import map_in_forks
from vidcodex.model.training import one_thread
from vidcodex.workers import core_count


def side_by_side(*jobs: Callable[[], Any]) -> Iterator[Any]:
    """Yield each job's result, in order. On a GPU they take turns, since CUDA cannot be forked."""
    at_once = 1 if torch.cuda.is_available() else core_count()
    return map_in_forks(_alone, jobs, at_once=at_once)


@one_thread()
def _alone(job: Callable[[], Any]) -> Any:
    return job()

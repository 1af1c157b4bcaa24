"""Spread Python's own work over the cores, in copies of this process.

A copy has all that is loaded here. A spawned process would run a user's script from its top.
"""

import multiprocessing
import os
import pickle
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

from vidcodex import startup
from vidcodex.errors import VidcodexError
from vidcodex.processes import end_with_parent

T = TypeVar("T")
R = TypeVar("R")

_inherited: Callable[[int], object]  # In a fork, its work on the item with that number.


def map_in_forks(work: Callable[[T], R], items: Sequence[T], *, at_once: int) -> Iterator[R]:
    """Yield `work(item)` in order. Each fork has one thread, and none outlives this call."""
    if (at_once := min(at_once, len(items))) < 2 or not _may_fork():
        yield from map(work, items)
        return
    others, context = set(multiprocessing.active_children()), multiprocessing.get_context("fork")
    inherited = (lambda number: work(items[number]), os.getpid())
    with ProcessPoolExecutor(at_once, context, _start, inherited) as pool:
        try:
            for future in [pool.submit(_work_on, number) for number in range(len(items))]:
                yield pickle.loads(future.result())
        except BrokenProcessPool:
            raise VidcodexError("A worker was killed, perhaps for lack of memory.") from None
        except BaseException:  # The pool would first finish its other items.
            for fork in set(multiprocessing.active_children()) - others:
                fork.kill()
            raise


def _may_fork() -> bool:
    """Beside a user's thread that is multiplying matrices, a fork would never return."""
    is_alone = threading.active_count() == 1 and not multiprocessing.current_process().daemon
    return startup.is_our_process or is_alone


def _start(work: Callable[[int], object], parent: int) -> None:
    global _inherited
    _inherited = work
    threadpool_limits(1)  # OpenMP would wait without end for the parent's threads.
    end_with_parent(parent)


def _work_on(number: int) -> bytes:
    return pickle.dumps(_inherited(number))  # The pool would put tensors in shared memory.

"""Spread work over the cores: in threads if it waits for a library, and in forks if it is Python's.

A fork has all that is loaded here. A spawned process would run a user's script from its top.
"""

import math
import multiprocessing
import os
import pickle
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from itertools import islice
from pathlib import Path

from vidcodex.errors import TransientError
from vidcodex.utils import processes

CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")

_inherited: Callable[[int], object]  # In a fork, its work on the item with that number.


def core_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # A container sees all of its host's cores, however few it may use.
    quota, period = CPU_QUOTA.read_text().split() if CPU_QUOTA.exists() else ("max", "")
    return min(cores or 1, math.ceil(int(quota) / int(period))) if quota != "max" else cores or 1


def map_on_cores[T, R](work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Yield `work(item)` in order."""
    return in_order(as_done(work, items, at_once=core_count()))


def as_done[T, R](
    work: Callable[[T], R], items: Iterable[T], *, at_once: int
) -> Iterator[tuple[int, R]]:
    """Yield each item's number and `work(item)`, so that a slow item holds up no other.

    Only a few items are taken ahead, so memory stays flat.
    """
    numbered, pool = enumerate(items), ThreadPoolExecutor(at_once)
    running: dict[Future[R], int] = {}
    try:
        while True:
            more = islice(numbered, 2 * at_once - len(running))
            running |= {pool.submit(work, item): number for number, item in more}
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def in_order[R](numbered: Iterable[tuple[int, R]]) -> Iterator[R]:
    early: dict[int, R] = {}
    due = 0
    for number, result in numbered:
        early[number] = result
        while due in early:
            yield early.pop(due)
            due += 1


def map_in_forks[T, R](work: Callable[[T], R], items: Sequence[T], *, at_once: int) -> Iterator[R]:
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
            raise TransientError("A worker was killed, perhaps for lack of memory.") from None
        except BaseException:  # The pool would first finish its other items.
            for fork in set(multiprocessing.active_children()) - others:
                fork.kill()
            raise


def _may_fork() -> bool:
    """Beside a user's thread that is multiplying matrices, a fork would never return."""
    is_alone = threading.active_count() == 1 and not multiprocessing.current_process().daemon
    return processes.is_our_process or is_alone


def _start(work: Callable[[int], object], parent: int) -> None:
    from threadpoolctl import threadpool_limits  # A scoring-only install lacks it.

    global _inherited
    _inherited = work
    threadpool_limits(1)  # OpenMP would wait without end for the parent's threads.
    processes.end_with_parent(parent)


def _work_on(number: int) -> bytes:
    return pickle.dumps(_inherited(number))  # The pool would put tensors in shared memory.

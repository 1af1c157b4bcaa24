"""Spread work over the cores, in threads. Each waits for its decoder, or for ONNX Runtime."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def core_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # A container sees all of its host's cores, however few it may use.
    quota, period = CPU_QUOTA.read_text().split() if CPU_QUOTA.exists() else ("max", "")
    return min(cores or 1, math.ceil(int(quota) / int(period))) if quota != "max" else cores or 1


def map_on_cores(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Yield `work(item)` in order."""
    return in_order(as_done(work, items, at_once=core_count()))


def as_done(work: Callable[[T], R], items: Iterable[T], *, at_once: int) -> Iterator[tuple[int, R]]:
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


def in_order(numbered: Iterable[tuple[int, R]]) -> Iterator[R]:
    early: dict[int, R] = {}
    due = 0
    for number, result in numbered:
        early[number] = result
        while due in early:
            yield early.pop(due)
            due += 1

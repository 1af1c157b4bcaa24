"""Time work by the wall, or on a machine that has other work, by the CPU time that it takes."""

import time
from collections.abc import Callable
from contextlib import suppress

import psutil

from vidcodex.utils.parallel import core_count

ConceptLocalizer = Callable[[Callable[[], object]], float]


def wall_seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def cpu_seconds(work: Callable[[], object]) -> float:
    """Count this process and its children, as if they had kept every core busy."""
    started = _used()
    work()
    return (_used() - started) / core_count()


def _used() -> float:
    total = 0.0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            used = process.cpu_times()
            total += used.user + used.system + used.children_user + used.children_system
    return total

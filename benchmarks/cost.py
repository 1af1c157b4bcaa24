"""Time a command, and find its peak memory: python benchmarks/cost.py COMMAND...

Memory is the proportional set size of all its processes, so a shared page counts once. Linux only.
"""

import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

SECONDS_BETWEEN_SAMPLES = 0.2
SAMPLING_SHARE = 0.02  # Of one core. Reading a large process's memory takes a while.


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float


class Meter:
    """Watches a process and all that it starts, from now until `stop`."""

    def __init__(self, process: psutil.Process) -> None:
        self._process, self._peak, self._stopped = process, 0, threading.Event()
        self._started = time.perf_counter()
        threading.Thread(target=self._watch, daemon=True).start()

    def stop(self) -> Cost:
        self._stopped.set()
        return Cost(time.perf_counter() - self._started, self._peak / 1e9)

    def _watch(self) -> None:
        pause = 0.0
        while not self._stopped.wait(pause):
            started = time.thread_time()
            with suppress(psutil.NoSuchProcess):
                self._peak = max(self._peak, memory(self._process))
            pause = max((time.thread_time() - started) / SAMPLING_SHARE, SECONDS_BETWEEN_SAMPLES)


def memory(process: psutil.Process) -> int:
    total = 0
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += member.memory_full_info().pss
    return total


def main() -> None:
    meter = Meter(process := psutil.Popen(sys.argv[1:]))
    status, cost = process.wait(), meter.stop()
    sys.stderr.write(f"{cost.seconds:.1f} s, {cost.gigabytes:.3f} GB\n")
    sys.exit(status)


if __name__ == "__main__":
    main()

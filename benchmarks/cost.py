"""Time a command, and find its peak memory: python benchmarks/cost.py COMMAND...

Memory is the proportional set size of all its processes, so a shared page counts once. Linux only.
"""

import sys
import time
from contextlib import suppress

import psutil

SECONDS_BETWEEN_SAMPLES = 0.2


def memory(process: psutil.Popen) -> int:
    total = 0
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += member.memory_full_info().pss
    return total


def main() -> None:
    started, process, peak = time.perf_counter(), psutil.Popen(sys.argv[1:]), 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
            peak = max(peak, memory(process))
            process.wait(SECONDS_BETWEEN_SAMPLES)
    sys.stderr.write(f"{time.perf_counter() - started:.1f} s, {peak / 1e9:.3f} GB\n")
    sys.exit(process.wait())


if __name__ == "__main__":
    main()

"""Watch the services of `make rehearsal` until Ctrl-C, and print what each took.

Memory is the proportional set size of a service's processes, which counts a shared page once.
"""

import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

import psutil

EVERY_S = 5


def readings() -> Iterator[tuple[str, int, float]]:
    """Yield each service's name, its bytes, and the CPU seconds since its start."""
    for sandbox in psutil.process_iter(["name", "cmdline"]):
        if sandbox.info["name"] == "bwrap" and "--hostname" in (words := sandbox.info["cmdline"]):
            with suppress(psutil.NoSuchProcess):
                members = sandbox.children(recursive=True)
                memory = sum(member.memory_full_info().pss for member in members)
                seconds = sum(sum(member.cpu_times()[:4]) for member in members)
                yield words[words.index("--hostname") + 1], memory, seconds


def main() -> None:
    peaks = defaultdict[str, int](int)
    with suppress(KeyboardInterrupt):
        while True:
            now = list(readings())
            cells = (f"{name} {size / 1e9:.2f} GB {cpu:.0f} s" for name, size, cpu in now)
            sys.stdout.write(f"{time.strftime('%X')}  {', '.join(cells)}\n")
            peaks |= {name: max(peaks[name], size) for name, size, _ in now}
            time.sleep(EVERY_S)
    sys.stdout.writelines(f"{name}: at most {size / 1e9:.2f} GB\n" for name, size in peaks.items())


if __name__ == "__main__":
    main()

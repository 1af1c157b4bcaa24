"""Watch the services of `make rehearsal` until Ctrl-C, and print the memory that each takes.

That is the proportional set size of its processes, which counts a shared page once.
"""

import sys
import time
from collections import Counter
from contextlib import suppress

import psutil

EVERY_S = 5


def bytes_by_service() -> Counter[str]:
    sizes = Counter[str]()
    for sandbox in psutil.process_iter(["name", "cmdline"]):
        if sandbox.info["name"] == "bwrap" and "--hostname" in (words := sandbox.info["cmdline"]):
            with suppress(psutil.NoSuchProcess):
                members = sandbox.children(recursive=True)
                name = words[words.index("--hostname") + 1]
                sizes[name] = sum(member.memory_full_info().pss for member in members)
    return sizes


def show(title: str, sizes: Counter[str]) -> None:
    cells = (f"{name} {size / 1e9:.2f} GB" for name, size in sizes.items())
    sys.stdout.write(f"{title}  {', '.join(cells)}\n")


def main() -> None:
    peaks = Counter[str]()
    with suppress(KeyboardInterrupt):
        while True:
            show(time.strftime("%X"), sizes := bytes_by_service())
            peaks |= sizes
            time.sleep(EVERY_S)
    show("At most", peaks)


if __name__ == "__main__":
    main()

"""This process and its children: none is left behind, whichever of them is killed."""

import atexit
import gc
import os
import sys
import threading
import time
from contextlib import suppress

import psutil

OBJECTS_BETWEEN_COLLECTIONS = 100_000

is_our_process = False
POLL_S = 0.2


def claim_process() -> None:
    """Tune a process that vidcodex started. A user's own process is left as it is."""
    global is_our_process
    is_our_process = True
    collect_seldom()


def collect_seldom() -> None:
    """Collecting garbage would take a quarter of each large import, and half a second at exit."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(_skip_last_collection)


def _skip_last_collection() -> None:
    if "triton" not in sys.modules:  # Torch loads it, and it would print all that is left as leaks.
        gc.freeze()


def kill_descendants(process: int) -> None:
    with suppress(psutil.Error):
        _kill(psutil.Process(process).children(recursive=True))


def end_session(session: int) -> None:
    """Kill all that a child with a session of its own has started, its orphans too."""
    for _ in range(10):  # One may start another meanwhile.
        members = [p for p in psutil.process_iter() if _is_living_member(p, session)]
        if not members:
            return
        _kill(members)
        time.sleep(0.02)


def end_with_parent(parent: int | None = None) -> None:
    """When the parent has gone, kill this process and all that it has started."""
    parent, own = parent or os.getppid(), psutil.Process()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(POLL_S)
        if os.getsid(0) == own.pid:
            end_session(own.pid)
        kill_descendants(own.pid)
        own.kill()

    threading.Thread(target=watch, daemon=True).start()


def _is_living_member(process: psutil.Process, session: int) -> bool:
    with suppress(psutil.Error, OSError):
        is_member = process.pid != os.getpid() and os.getsid(process.pid) == session
        return is_member and process.status() != psutil.STATUS_ZOMBIE
    return False


def _kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()

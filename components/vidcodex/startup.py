"""Make a process of our own start and end sooner. A user's process is left as it is."""

import atexit
import gc

OBJECTS_BETWEEN_COLLECTIONS = 100_000


def collect_garbage_seldom() -> None:
    """Python would spend a quarter of each large import on it, and half a second at exit."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)

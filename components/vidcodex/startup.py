"""What the command line may do to its process. A user's own process is left as it is."""

import atexit
import gc

OBJECTS_BETWEEN_COLLECTIONS = 100_000

is_our_process = False


def claim_process() -> None:
    global is_our_process
    is_our_process = True
    # Collecting garbage would take a quarter of each large import, and half a second at exit.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)

"""Run the stack until Ctrl-C: `python -m infra.local STATE_FOLDER`, after infra/configure."""

import signal
import sys
from contextlib import suppress
from pathlib import Path

from infra.local.stack import Stack

if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        Stack(Path(__file__).parents[1], Path(sys.argv[1]).resolve()) as stack,
    ):
        stack.up()
        sys.stderr.write(f"Every service is healthy. The logs are in {stack.logs}\n")
        signal.pause()

"""After infra/configure, run the stack: `python -m drills.deployment.local STATE_FOLDER`."""

import signal
import sys
from contextlib import suppress
from pathlib import Path

from drills.deployment.local.stack import Stack

if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        Stack(Path(__file__).parents[3] / "infra", Path(sys.argv[1]).resolve()) as stack,
    ):
        stack.up()
        sys.stderr.write(f"Every service is healthy. The logs are in {stack.logs}\n")
        signal.pause()

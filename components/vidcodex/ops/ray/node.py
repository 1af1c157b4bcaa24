"""Ray's command line, without the process that calls out: `python -m vidcodex.ops.ray.node start`.

Even with no dashboard and usage statistics off, a head from `ray start` would probe cloud metadata
addresses, and tell Ray's makers that statistics are off.
"""

from unittest import mock

from ray._private.node import Node
from ray.scripts.scripts import main

if __name__ == "__main__":
    with mock.patch.object(Node, "start_api_server"):
        main()

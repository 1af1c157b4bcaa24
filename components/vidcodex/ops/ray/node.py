"""Ray's command line, without the process that calls out: `python -m vidcodex.ops.ray.node start`.

Even with no dashboard and usage statistics off, a head from `ray start` would probe cloud metadata
addresses, and tell Ray's makers that statistics are off.
"""

from ray.scripts.scripts import main

from vidcodex.ops.ray.internals import without_api_server

if __name__ == "__main__":
    with without_api_server():
        main()

"""Which of the user's own services to use. Each is named by its tool's own variable."""

import os


def ray_address() -> str | None:
    address = os.environ.get("RAY_ADDRESS")
    return None if address in ("", "local") else address

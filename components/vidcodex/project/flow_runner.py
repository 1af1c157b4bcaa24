"""Run a project's retraining flow, on a temporary Prefect server unless PREFECT_API_URL is set."""

import os
import secrets
from collections.abc import Mapping
from typing import Any

from vidcodex.stages.layout import Layout

ENTRYPOINT = "flows/retrain.py:retrain"


def prefect_settings(layout: Layout) -> dict[str, str]:
    """Prefect reads these as it is imported, which is why the flow gets a process of its own."""
    if os.environ.get("PREFECT_API_URL"):
        return {}
    layout.prefect.mkdir(parents=True, exist_ok=True)  # Prefect makes no parent folders.
    password = f"vidcodex:{secrets.token_hex(16)}"  # Or any user or web page here could call it.
    return {
        "PREFECT_HOME": str(layout.prefect),
        "PREFECT_API_AUTH_STRING": password,
        "PREFECT_SERVER_API_AUTH_STRING": password,
        "PREFECT_SERVER_EPHEMERAL_ENABLED": "true",
        "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "180",
    }


def run_flow(layout: Layout, fixed: Mapping[str, object]) -> int:
    from prefect.flows import load_flow_from_entrypoint

    flow: Any = load_flow_from_entrypoint(f"{layout.root}/{ENTRYPOINT}", use_placeholder_flow=False)
    return flow(str(layout.root), dict(fixed))

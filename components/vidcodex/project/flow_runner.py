"""Run a project's retraining flow, on a temporary Prefect server unless PREFECT_API_URL is set."""

import secrets
from contextlib import nullcontext
from typing import Any

from vidcodex.ops.addresses import prefect_url
from vidcodex.project.temporary_server import temporary_server
from vidcodex.stages.layout import Layout

ENTRYPOINT = "flows/retrain.py:retrain"


def prefect_settings(layout: Layout, *, password: str | None = None) -> dict[str, str]:
    """Prefect reads these as it is imported, which is why the flow gets a process of its own."""
    if prefect_url():
        return {}
    layout.prefect.mkdir(parents=True, exist_ok=True)  # Prefect makes no parent folders.
    password = password or new_password()  # Or any user or web page here could call it.
    return {
        "PREFECT_HOME": str(layout.prefect),
        "PREFECT_API_AUTH_STRING": password,
        "PREFECT_SERVER_API_AUTH_STRING": password,
        "PREFECT_API_REQUEST_TIMEOUT": "180",  # The first waits for the server to start.
    }


def new_password() -> str:
    return f"vidcodex:{secrets.token_hex(16)}"


def run_flow(layout: Layout, fixed: dict[str, Any]) -> Any:
    with nullcontext() if prefect_url() else temporary_server(layout.prefect):
        return load_flow(layout)(str(layout.root), fixed)


def load_flow(layout: Layout) -> Any:
    from prefect.flows import load_flow_from_entrypoint

    return load_flow_from_entrypoint(f"{layout.root}/{ENTRYPOINT}", use_placeholder_flow=False)

"""Which of the user's own services to use. Each is named by its tool's own variable."""

import os
from pathlib import Path

from vidcodex.ops.mlflow import local_store


def ray_address() -> str | None:
    address = os.environ.get("RAY_ADDRESS")
    return None if address in ("", "local") else address


def prefect_url() -> str | None:
    return os.environ.get("PREFECT_API_URL") or None


def tracking_uri(project: Path) -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or local_store.uri(project)


def registry_uri(project: Path) -> str:
    return os.environ.get("MLFLOW_REGISTRY_URI") or tracking_uri(project)


def has_own_registry(project: Path) -> bool:
    return registry_uri(project) == local_store.uri(project)


def has_own_stores(project: Path) -> bool:
    return has_own_registry(project) and tracking_uri(project) == local_store.uri(project)


def has_registry(project: Path) -> bool:
    return not has_own_registry(project) or (project / local_store.DATABASE).exists()

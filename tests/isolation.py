"""Keep tests away from a developer's own servers and cache."""

import os

import pytest

from vidcodex.utils.cache import cache_folder  # It switches telemetry off, before all else.

SERVERS = ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI", "PREFECT_API_URL", "RAY_ADDRESS")
for name in (*SERVERS, "MLFLOW_RUN_ID"):
    os.environ.pop(name, None)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Start from an empty cache, but share the downloaded parsers."""
    parsers, cache = cache_folder("parsers"), tmp_path_factory.mktemp("cache")
    parsers.mkdir(parents=True, exist_ok=True)
    (cache / "parsers").symlink_to(parsers)
    os.environ["VIDCODEX_CACHE"] = str(cache)

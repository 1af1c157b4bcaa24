import os
import shutil

import pytest
from hypothesis import settings

import vidcodex  # noqa: F401  # Switches telemetry off before any test imports a library.

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

for name in ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI", "MLFLOW_RUN_ID", "PREFECT_API_URL"):
    os.environ.pop(name, None)  # Tests never touch a developer's own servers.


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Start from an empty cache, but share the downloaded parsers."""
    from vidcodex.files import cache_folder

    parsers, cache = cache_folder("parsers"), tmp_path_factory.mktemp("cache")
    parsers.mkdir(parents=True, exist_ok=True)
    (cache / "parsers").symlink_to(parsers)
    os.environ["VIDCODEX_CACHE"] = str(cache)


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)

"""Keep the libraries from calling home, asking a hub for news, or printing over our output."""

import logging
import os
from collections.abc import Callable

SWITCHES = {
    "DO_NOT_TRACK": "1",
    "DVC_NO_ANALYTICS": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "ORT_DISABLE_TELEMETRY": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "RAY_USAGE_STATS_ENABLED": "0",
}


def switch_off_telemetry() -> None:
    """Set each switch, for this process and its children, unless the user has set it."""
    for name, value in SWITCHES.items():
        os.environ.setdefault(name, value)


def from_disk_first[Model](load: Callable[[], Model]) -> Model:
    """Load a Hugging Face model with no request if it is here, and download it only if not.

    Left alone, the hub is asked for news at each load. That stalls with no network, and could
    change a model between two runs.
    """
    from unittest import mock

    try:
        with (
            mock.patch("huggingface_hub.constants.HF_HUB_OFFLINE", True),
            # It would warn that it is offline.
            mock.patch.object(logging.getLogger("huggingface_hub.hf_api"), "disabled", True),
        ):
            return load()
    except Exception:  # Half a download fails in many ways, and the second try completes it.
        if not _hub_answers():  # Or that try would wait minutes to fail.
            raise
    return load()


def _hub_answers() -> bool:
    from huggingface_hub import constants, get_session

    try:
        get_session().head(constants.ENDPOINT, timeout=constants.HF_HUB_ETAG_TIMEOUT)
    except Exception:  # Its errors, and its HTTP library's, share no narrower base.
        return False
    return True

"""Load models from the Hugging Face hub."""

import logging
from collections.abc import Callable
from typing import TypeVar

Model = TypeVar("Model")


def from_disk_first(load: Callable[[], Model]) -> Model:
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

"""Video classifiers that explain themselves."""

import importlib
from typing import TYPE_CHECKING, Any

from vidcodex.errors import InputError, VidcodexError
from vidcodex.utils.privacy import switch_off_telemetry

if TYPE_CHECKING:
    from vidcodex.api import Project, check, discover, explain, init, load_model, score

__version__ = "0.2.0"
__all__ = ["InputError", "Project", "VidcodexError"]
__all__ += ["check", "discover", "explain", "init", "load_model", "score"]

# The only work done on import: the libraries read their switches as they load.
switch_off_telemetry()


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(importlib.import_module("vidcodex.api"), name)
    raise AttributeError(f"module 'vidcodex' has no attribute {name!r}")

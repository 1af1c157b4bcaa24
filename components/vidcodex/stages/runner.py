"""Run one stage, on settings that stay the same from its start to its end."""

import importlib

from vidcodex.errors import VidcodexError
from vidcodex.params import read_params
from vidcodex.stages.layout import Layout


def run_stage(layout: Layout, name: str) -> None:
    before = _settings(layout)
    importlib.import_module(f"vidcodex.stages.{name}").run(layout, read_params(layout.params))
    # DVC reads them only now, and would record new settings for the old ones' outputs.
    if _settings(layout) != before:
        raise VidcodexError(
            f"The settings were edited during the stage {name}, so it must run again."
        )


def _settings(layout: Layout) -> object:
    params = read_params(layout.params).model_dump(exclude={"promotion", "registry"})
    return params, layout.curation.exists() and layout.curation.read_bytes()

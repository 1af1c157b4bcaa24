"""The layers that read how a clip changes. `train.temporal` names one of these modules.

Each has a `Layer(axes, width)`, which takes [clips, frames, axes] to [clips, frames, width].
"""

import importlib

from torch import nn


def layer(name: str, *, axes: int, width: int) -> nn.Module:
    return importlib.import_module(f"{__name__}.{name}").Layer(axes, width)

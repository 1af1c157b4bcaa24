"""The one interface behind which every pretrained backbone stands."""

import math
from typing import NamedTuple

from torch import Tensor, nn


class Encoded(NamedTuple):
    summary: Tensor  # [frames, width]
    grid: Tensor  # [frames, channels, rows, columns]
    embedding: Tensor | None = None  # [frames, dimensions], where there is a text tower


class VisionModel(nn.Module):
    """From normalised pixels [frames, 3, size, size] to an `Encoded`.

    Attributes:
        mean, std: Of each colour, from 0 to 1, as the model was trained.
        window: How many consecutive frames it sees at once. An image model sees one.
    """

    mean: list[float]
    std: list[float]
    window: int = 1


def as_grid(patches: Tensor) -> Tensor:
    """From [frames, patches, channels], give [frames, channels, rows, columns]."""
    side = math.isqrt(count := int(patches.shape[1]))
    if side**2 != count or not count:
        raise ValueError(f"its {count} tokens are not a square grid of patches")
    return patches.transpose(1, 2).reshape(-1, int(patches.shape[2]), side, side)

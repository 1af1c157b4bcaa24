"""Frames as small pictures that a page can hold in itself."""

import base64
import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vidcodex.video.frames import Frames


def data_url(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def picture(frames: Frames, sample: int, *, height: int) -> str:
    """Give one of a clip's samples, stretched back to its own shape."""
    width = round(height * float(np.clip(frames.aspect, 0.4, 2.5)))
    image = Image.fromarray(frames.images[frames.samples[sample]]).resize((width, height))
    return as_jpeg(np.asarray(image), quality=75)


def as_jpeg(image: NDArray[np.uint8], *, quality: int = 92) -> str:
    Image.fromarray(image).save(content := io.BytesIO(), "JPEG", quality=quality)
    return data_url(content.getvalue(), "image/jpeg")


def spread(total: int, count: int) -> list[int]:
    """Number up to `count` of `total` samples, from the middles of equal parts of the clip."""
    count = min(count, total)
    return [int((part + 0.5) * total / count) for part in range(count)]

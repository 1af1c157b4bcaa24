"""Fill a template, with frames as pictures within it. Users' text is escaped, and stays text."""

import base64
import io
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from numpy.typing import NDArray
from PIL import Image

from vidcodex.errors import InputError
from vidcodex.utils.files import PathLike, write_text
from vidcodex.video.frames import Frames


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"


def fraction(share: float | None) -> str:
    return "–" if share is None else f"{share:.2f}"


def page_path(typed: PathLike) -> Path:
    """Insist on the ending, so that a slip of the hand overwrites no video or table."""
    if Path(typed).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Cannot write the page to {typed}. Name a file that ends in .html.")
    return Path(typed)


def write_page(path: Path, template: str, **values: object) -> None:
    environment = Environment(
        loader=PackageLoader("vidcodex.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": percent, "fraction": fraction}
    write_text(path, environment.get_template(template).render(values))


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

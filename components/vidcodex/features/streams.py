"""The streams that make up a frame's row of features."""

from collections.abc import Mapping
from typing import NamedTuple


class Streams(NamedTuple):
    """Each stream's width, in the order of its columns. It is 0 for one that a backbone lacks."""

    appearance: int  # The backbone's pooled output.
    embedding: int = 0  # The frame in the space of the backbone's text tower.
    second: int = 0  # The second backbone's pooled output.
    flow: int = 0  # How much each part of the frame moves each way.
    moving: int = 0  # The backbone's patches, weighted by how much they move.
    direction: int = 0  # The same, weighted by their movement across, and down.

    def columns(self, name: str) -> slice:
        start = sum(self[: self._fields.index(name)])
        return slice(start, start + getattr(self, name))

    @property
    def moments(self) -> slice:
        """Give the columns that are left: where an image backbone sees each of its channels."""
        return slice(sum(self), None)

    def as_metadata(self) -> dict[str, str]:
        return {f"{name}_width": str(width) for name, width in self._asdict().items() if width}

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str]) -> Streams:
        return cls(*(int(metadata.get(f"{name}_width", 0)) for name in cls._fields))

"""A list that lives on disk, so that a million clips take no more memory than ten."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from typing import Generic, Self, TypeVar

T = TypeVar("T")


class Spool(Generic[T]):
    """Its file has no name, so no one else can write it, and a killed job leaves nothing."""

    def __init__(self, items: Iterable[T]) -> None:
        self._file, self._count = tempfile.TemporaryFile(), 0  # noqa: SIM115
        for item in items:
            pickle.dump(item, self._file)
            self._count += 1

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[T]:
        """Start again from the first item. One pass runs at a time."""
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._count))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

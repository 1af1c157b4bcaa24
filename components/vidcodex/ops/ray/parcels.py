"""Get the driver's files to Ray's workers, which may or may not see its disk."""

import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from vidcodex.video.sources import open_file, version_of

PIECE_BYTES = 32 << 20
MAX_PROBE_S = 60


@dataclass(frozen=True)
class Parcel:
    """A file's bytes in Ray's object store, in pieces, so that no process holds it whole."""

    pieces: list[Any]
    size: int

    @classmethod
    def of(cls, path: Path) -> "Parcel":
        with open_file(path) as file:
            pieces = [ray.put(piece) for piece in iter(lambda: file.read(PIECE_BYTES), b"")]
            return cls(pieces, file.tell())

    def write(self, path: Path) -> None:
        with path.open("wb") as file:
            file.writelines(ray.get(piece) for piece in self.pieces)


class Unpacked:
    """A parcel as a file with no name, which goes when this does, even if the worker is killed."""

    def __init__(self, parcel: Parcel) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self.path = Path(f"/proc/{os.getpid()}/fd/{self._file.fileno()}")
        parcel.write(self.path)


def seen_by_all_workers(paths: set[Path]) -> set[Path]:
    """Give those that every worker has at the same path, with the same size and times."""
    versions = {path: version for path in paths if (version := version_of(path))}
    nodes = [node["NodeID"] for node in ray.nodes() if node["Alive"] and "CPU" in node["Resources"]]
    if versions and nodes:
        probe = ray.remote(num_cpus=0)(_unchanged)
        places = (NodeAffinitySchedulingStrategy(node, soft=False) for node in nodes)
        answers = [probe.options(scheduling_strategy=place).remote(versions) for place in places]
        with suppress(ray.exceptions.RayError):  # A node that is lost has no say.
            return set.intersection(*ray.get(answers, timeout=MAX_PROBE_S))
    return set()


def _unchanged(versions: dict[Path, str]) -> set[Path]:
    return {path for path, version in versions.items() if version_of(path) == version}

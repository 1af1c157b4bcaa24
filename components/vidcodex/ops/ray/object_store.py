"""Pass files and values between Ray's processes, which may share no disk."""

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
class StoredFile:
    """A file's bytes in Ray's object store, in pieces, so that no process holds it whole."""

    pieces: list[Any]
    size: int

    @classmethod
    def of(cls, path: Path) -> StoredFile:
        with open_file(path) as file:
            pieces = [ray.put(piece) for piece in iter(lambda: file.read(PIECE_BYTES), b"")]
            return cls(pieces, file.tell())

    def write(self, path: Path) -> None:
        with path.open("wb") as file:
            file.writelines(ray.get(piece) for piece in self.pieces)


class Unpacked:
    """A local copy with no name, which goes when this does, even if the worker is killed."""

    def __init__(self, stored: StoredFile) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self.path = Path(f"/proc/{os.getpid()}/fd/{self._file.fileno()}")
        stored.write(self.path)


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


class SharedStore:
    """It lives on its maker's node, so that it outlasts a worker that is lost."""

    def __init__(self) -> None:
        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        # By default an actor needs a CPU to start, and the driver's node may offer none.
        self._actor: Any = ray.remote(_Items).options(num_cpus=0, scheduling_strategy=here).remote()

    def get(self, key: str) -> Any:
        return ray.get(self._actor.get.remote(key))

    def put(self, key: str, value: object) -> None:
        ray.get(self._actor.put.remote(key, value))


class _Items:
    def __init__(self) -> None:
        self._items: dict[str, object] = {}

    def get(self, key: str) -> object:
        return self._items.get(key)

    def put(self, key: str, value: object) -> None:
        self._items[key] = value

"""The features of all clips, in shards that are memory-mapped and never loaded whole."""

from collections.abc import Iterable, Iterator
from itertools import count, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidcodex.features.streams import Streams
from vidcodex.utils.files import read_json, write_json

CLIPS_PER_SHARD = 256
MAX_FRAMES_PER_BATCH = 4096
EXTRACTION = "extraction.json"  # Beside the shards: their precision, and facts of each clip.


def write_shards(
    folder: Path,
    clips: Iterable[NDArray[np.float16] | None],
    *,
    shape: tuple[int, int],
    streams: Streams,
) -> None:
    """Store each clip's [frames, width] features, in order. None marks an unreadable clip."""
    folder.mkdir(parents=True, exist_ok=True)
    remaining, readable = iter(clips), []
    for number in count():
        if not (shard := list(islice(remaining, CLIPS_PER_SHARD))):
            break
        readable += [clip is not None for clip in shard]
        filled = [np.zeros(shape, np.float16) if clip is None else clip for clip in shard]
        np.save(folder / f"{number:05}.npy", np.stack(filled))
    write_json(folder / "index.json", {**streams.as_metadata(), "readable": readable})


class FeatureShards:
    def __init__(self, folder: Path) -> None:
        index = read_json(folder / "index.json")
        self.streams = Streams.from_metadata(index)
        self.readable: NDArray[np.bool_] = np.array(index["readable"])
        self._paths = sorted(folder.glob("*.npy"))

    def batches(
        self, clips: NDArray[np.intp], *, width: int | None = None
    ) -> Iterator[NDArray[np.float32]]:
        """Yield the features of `clips`, which are in ascending order, a few at a time."""
        shard_of = clips // CLIPS_PER_SHARD
        for shard in np.unique(shard_of):
            mapped = np.load(self._paths[shard], mmap_mode="r")
            rows = clips[shard_of == shard] % CLIPS_PER_SHARD
            size = MAX_FRAMES_PER_BATCH // mapped.shape[1]
            for start in range(0, len(rows), size):
                yield mapped[rows[start : start + size], :, :width].astype(np.float32)

    def mean_appearance(self, clips: NDArray[np.intp]) -> NDArray[np.float32]:
        batches = self.batches(clips, width=self.streams.appearance)
        return np.concatenate([batch.mean(axis=1) for batch in batches])

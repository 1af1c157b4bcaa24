"""The stages that turn video into features: export the backbone, and run it over each clip."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vidcodex.data.footage import clips_at
from vidcodex.data.validate import MAX_LOST_SHARE
from vidcodex.errors import InputError, VideoError
from vidcodex.features.backbone import Backbone
from vidcodex.features.cache import Extract, FeatureCache, extract
from vidcodex.features.shards import EXTRACTION, FeatureShards, write_shards
from vidcodex.ops.addresses import ray_address
from vidcodex.params import Params, Sampling, read_params
from vidcodex.pipeline.layout import Layout
from vidcodex.utils.cache import open_cache
from vidcodex.utils.files import file_stamp, stamp_if_intact, write_json
from vidcodex.utils.parallel import as_done, map_on_cores
from vidcodex.utils.progress import track
from vidcodex.video.dead_feed import DeadFeed
from vidcodex.video.frames import Clip, read_frames

CHANGED = Extract(None, problem="the file was changed or removed after it was checked")

log = logging.getLogger(__name__)


class Key(NamedTuple):
    """A clip of a local file, and the hash that `prepare` found for that file."""

    clip: Clip
    sha256: str

    @property
    def path(self) -> Path:
        assert isinstance(self.clip.video, Path)
        return self.clip.video


def backbone(layout: Layout, params: Params) -> None:
    from vidcodex.features.export import export_backbone  # It loads torch.

    export_backbone(params.video, layout.backbone)


def features(layout: Layout, params: Params) -> None:
    footage, videos = pd.read_parquet(layout.footage), layout.videos(params.data)
    write_features(layout.features, footage, videos, layout.backbone, params.video.sampling)


def write_features(
    out: Path, footage: pd.DataFrame, videos: Path, backbone: Path, sampling: Sampling
) -> None:
    """Write the shards for the clips of `footage`, reading only those that the cache lacks.

    A clip is left out if it cannot be read whole, or if its file does not have its `sha256`.
    """
    # With a cluster, this copy gives only the features' shape.
    model = Backbone(backbone, device="cpu" if ray_address() else "auto", precision="half")
    keys = _keys(footage, videos)
    failed: dict[Key, Extract] = {}
    problems: list[str] = []
    durations_s: list[float] = []
    dead_feeds: list[DeadFeed | None] = []

    def read(wanted: list[Key]) -> Iterator[tuple[Key, Extract]]:
        return _extract_unchanged(wanted, model, backbone, sampling)

    def in_order(cache: FeatureCache) -> Iterator[NDArray[np.float16] | None]:
        for name, key in zip(footage["video"], keys, strict=True):
            # Another process may have evicted it meanwhile.
            found = failed.get(key) or cache.get(*key) or dict(read([key]))[key]
            durations_s.append(found.duration_s)
            dead_feeds.append(found.dead_feed)
            if found.problem:
                problems.append(f"{name}: {found.problem}")
            yield found.features

    with open_cache("clips") as store:
        cache = FeatureCache(store, backbone, sampling, model.precision)
        new = [key for key in keys if not cache.has(*key)]
        for key, found in track(read(new), "Reading clips", total=len(new)):
            cache.put(*key, found)
            if found.problem:
                failed[key] = found
        shape = sampling.frames, model.width
        write_shards(out, in_order(cache), shape=shape, streams=model.streams)
    facts = {"durations_s": durations_s, "dead_feeds": dead_feeds}
    write_json(out / EXTRACTION, {"precision": model.precision, **facts})
    listing = "".join(f"\n  {problem}" for problem in problems[:20])
    if len(problems) > MAX_LOST_SHARE * len(footage):
        raise InputError(f"{len(problems)} of {len(footage)} clips cannot be read:{listing}")
    if problems:
        left_out = f"Left out {len(problems)} of {len(footage)} clips"
        log.warning("%s, which the next run tries again:%s", left_out, listing)


def has_recovered_clips(layout: Layout) -> bool:
    params = read_params(layout.params)
    left_out = pd.read_parquet(layout.footage)[~FeatureShards(layout.features).readable]
    keys = _keys(left_out, layout.videos(params.data))
    stamps = _stamps(keys)

    def is_whole(clip: Clip) -> bool:
        try:
            return not read_frames(clip, params.video.sampling).damage
        except VideoError:
            return False

    return any(map_on_cores(is_whole, (key.clip for key in keys if stamps[key])))


def _keys(footage: pd.DataFrame, videos: Path) -> list[Key]:
    return list(map(Key, clips_at(footage, videos), footage["sha256"], strict=True))


def _stamps(keys: list[Key]) -> dict[Key, str | None]:
    """Give each clip its file's stamp, or None if that is not the file that `prepare` hashed."""
    files = list({(key.path, key.sha256) for key in keys})
    stamps = dict(zip(files, map_on_cores(lambda file: stamp_if_intact(*file), files), strict=True))
    return {key: stamps[key.path, key.sha256] for key in keys}


def _extract_unchanged(
    keys: list[Key], model: Backbone, graph: Path, sampling: Sampling
) -> Iterator[tuple[Key, Extract]]:
    """Give features only of files that had their hash from before they were read until after."""
    stamps = _stamps(keys)
    yield from ((key, CHANGED) for key in keys if not stamps[key])
    intact = [key for key in keys if stamps[key]]
    for number, found in _extract_all([key.clip for key in intact], model, graph, sampling):
        key = intact[number]
        yield key, found if file_stamp(key.path) == stamps[key] else CHANGED


def _extract_all(
    clips: list[Clip], model: Backbone, graph: Path, sampling: Sampling
) -> Iterator[tuple[int, Extract]]:
    if ray_address() and clips:
        from vidcodex.ops.ray.data import extract_on_cluster

        return extract_on_cluster(clips, graph, sampling)
    return as_done(lambda clip: extract(clip, model, sampling), clips, at_once=model.clips_at_once)

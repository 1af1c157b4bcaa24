"""The stages that turn video into features: export the backbone, and run it over each clip."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vidcodex.data.footage import clips_at
from vidcodex.data.validate import MAX_LOST_SHARE
from vidcodex.errors import InputError
from vidcodex.features.backbone import Backbone
from vidcodex.features.cache import Extract, FeatureCache, extract
from vidcodex.features.shards import EXTRACTION, write_shards
from vidcodex.ops.addresses import ray_address
from vidcodex.params import Params, Sampling
from vidcodex.pipeline.layout import Layout
from vidcodex.utils.cache import open_cache
from vidcodex.utils.files import write_json
from vidcodex.utils.parallel import as_done
from vidcodex.utils.progress import track
from vidcodex.video.frames import Clip

log = logging.getLogger(__name__)


def backbone(layout: Layout, params: Params) -> None:
    from vidcodex.features.export import export_backbone  # It loads timm.

    export_backbone(params.video, layout.backbone)


def features(layout: Layout, params: Params) -> None:
    footage, videos = pd.read_parquet(layout.footage), layout.videos(params.data)
    write_features(layout.features, footage, videos, layout.backbone, params.video.sampling)


def write_features(
    out: Path, footage: pd.DataFrame, videos: Path, backbone: Path, sampling: Sampling
) -> None:
    # With a cluster, this copy gives only the features' shape.
    model = Backbone(backbone, device="cpu" if ray_address() else "auto", precision="half")
    keys = list(zip(clips_at(footage, videos), footage["sha256"], strict=True))
    failed: dict[tuple[Clip, str], Extract] = {}
    problems: list[str] = []
    durations_s: list[float] = []

    def sound_features(cache: FeatureCache) -> Iterator[NDArray[np.float16] | None]:
        for name, key in zip(footage["video"], keys, strict=True):
            found = failed.get(key) or cache.get(*key) or extract(key[0], model, sampling)
            durations_s.append(found.duration_s)
            if found.problem:
                problems.append(f"{name}: {found.problem}")
            # The events that people saw may lie in the part that is missing.
            yield None if found.problem else found.features

    with open_cache("clips") as store:
        cache = FeatureCache(store, backbone, sampling, model.precision)
        new = [key for key in keys if not cache.has(*key)]
        results = _extract_all([clip for clip, _ in new], model, backbone, sampling)
        for number, found in track(results, "Reading clips", total=len(new)):
            if found.features is None:  # It may not fail again, so it is not cached.
                failed[new[number]] = found
            else:
                cache.put(*new[number], found)
        shape, width = (sampling.frames, model.width), model.appearance_width
        write_shards(out, sound_features(cache), shape=shape, appearance_width=width)
    write_json(out / EXTRACTION, {"precision": model.precision, "durations_s": durations_s})
    listing = "".join(f"\n  {problem}" for problem in problems[:20])
    if len(problems) > MAX_LOST_SHARE * len(footage):
        raise InputError(f"{len(problems)} of {len(footage)} clips cannot be read:{listing}")
    if problems:
        log.warning("Left out %d of %d clips:%s", len(problems), len(footage), listing)


def _extract_all(
    clips: list[Clip], model: Backbone, graph: Path, sampling: Sampling
) -> Iterator[tuple[int, Extract]]:
    if ray_address() and clips:
        from vidcodex.ops.ray.data import extract_on_cluster

        return extract_on_cluster(clips, graph, sampling)
    return as_done(lambda clip: extract(clip, model, sampling), clips, at_once=model.clips_at_once)

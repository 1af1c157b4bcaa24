"""Decode each clip, and run the backbone over its frames."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vidcodex.dataset.footage import clips_at
from vidcodex.dataset.sufficiency import MAX_LOST_SHARE
from vidcodex.errors import InputError, VideoError
from vidcodex.params import Params, Sampling
from vidcodex.progress import track
from vidcodex.stages.layout import Layout
from vidcodex.video.cache import FeatureCache
from vidcodex.video.shards import write_shards
from vidcodex.video.workers import map_on_cores

log = logging.getLogger(__name__)


def run(layout: Layout, params: Params) -> None:
    footage, videos = pd.read_parquet(layout.footage), layout.videos(params.data)
    write_features(layout.features, footage, videos, layout.backbone, params.video.sampling)


def write_features(
    out: Path, footage: pd.DataFrame, videos: Path, backbone: Path, sampling: Sampling
) -> None:
    cache, clips = FeatureCache(backbone, sampling), clips_at(footage, videos)
    problems: list[str] = []

    def extract(number: int) -> tuple[NDArray[np.float16] | None, str]:
        row, clip = footage.iloc[number], clips[number]
        try:
            features, damage = cache.features(clip, row.sha256)
        except VideoError as error:
            features, damage = None, str(error)
        # The events that people saw may lie in the part that is missing.
        return (None, f"{row.video}: {damage}") if damage else (features, "")

    def sound_features() -> Iterator[NDArray[np.float16] | None]:
        results = map_on_cores(extract, range(len(clips)))
        for features, problem in track(results, "Reading clips", total=len(footage)):
            problems.extend([problem] * bool(problem))
            yield features

    shape, width = (sampling.frames, cache.backbone.width), cache.backbone.appearance_width
    write_shards(out, sound_features(), shape=shape, appearance_width=width)
    listing = "".join(f"\n  {problem}" for problem in problems[:20])
    if len(problems) > MAX_LOST_SHARE * len(footage):
        raise InputError(f"{len(problems)} of {len(footage)} clips cannot be read:{listing}")
    if problems:
        log.warning("Left out %d of %d clips:%s", len(problems), len(footage), listing)

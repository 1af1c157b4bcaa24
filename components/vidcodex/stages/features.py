"""Decode each clip, and run the backbone over its frames."""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vidcodex.dataset.clean import MAX_LOST_SHARE
from vidcodex.errors import InputError, VideoError
from vidcodex.params import Params
from vidcodex.progress import track
from vidcodex.stages.layout import Layout
from vidcodex.video.cache import FeatureCache
from vidcodex.video.frames import Clip
from vidcodex.video.shards import write_shards
from vidcodex.video.workers import map_on_cores

log = logging.getLogger(__name__)


def run(layout: Layout, params: Params) -> None:
    cache, videos = FeatureCache(layout.backbone, params.video.sampling), layout.videos(params.data)
    footage = pd.read_parquet(layout.footage).replace({np.nan: None})
    problems: list[str] = []

    def extract(row: Any) -> tuple[NDArray[np.float16] | None, str]:
        clip = Clip(videos / row.video, row.clip_start_s, row.clip_end_s)
        try:
            features, damage = cache.features(clip, row.sha256)
        except VideoError as error:
            features, damage = None, str(error)
        # The events that people saw may lie in the part that is missing.
        return (None, f"{row.video}: {damage}") if damage else (features, "")

    def sound_features() -> Iterator[NDArray[np.float16] | None]:
        results = map_on_cores(extract, footage.itertuples())
        for features, problem in track(results, "Reading clips", total=len(footage)):
            problems.extend([problem] * bool(problem))
            yield features

    shape, width = (params.video.frames, cache.backbone.width), cache.backbone.appearance_width
    write_shards(layout.features, sound_features(), shape=shape, appearance_width=width)
    listing = "".join(f"\n  {problem}" for problem in problems[:20])
    if len(problems) > MAX_LOST_SHARE * len(footage):
        raise InputError(f"{len(problems)} of {len(footage)} clips cannot be read:{listing}")
    if problems:
        log.warning("Left out %d of %d clips:%s", len(problems), len(footage), listing)

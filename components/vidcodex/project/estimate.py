"""About how long a first run will take on this machine's cores.

The constants are from the runs in docs/benchmarks.md. Decoding is timed on a few of the clips.
"""

import math
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from vidcodex.dataset.annotations import Annotations
from vidcodex.dataset.footage import clips_at
from vidcodex.errors import VideoError
from vidcodex.params import Params, VideoParams
from vidcodex.video.frames import read_frames
from vidcodex.video.isolation import isolated
from vidcodex.workers import core_count

START_UP_S = 60
PARSE_S, EMBED_S, MAX_EMBEDDED = 0.0007, 0.004, 35_000  # For each distinct explanation.
FRAME_S = {"mobilenet": 0.007, "efficientnet_b0": 0.012, "resnet18": 0.03}  # One core, 224 pixels.
LARGE_FRAME_S = 0.11
STEP_S = 0.007  # Of training, at 16 frames.
FITS_SIDE_BY_SIDE = 2, 5  # The model and its timer, and then the controls.
TRIAL_FACTOR = 1.2  # A trial also groups and prunes.
CLIPS_TIMED, MAX_TIMING_S = 6, 2


def estimate_seconds(data: Annotations, videos: Path, params: Params) -> float:
    clips, cores, train = data.clips(), core_count(), params.train
    texts = data.rows["explanation"].nunique()
    phrases = (PARSE_S * texts + EMBED_S * min(texts, MAX_EMBEDDED)) * 2 / min(cores, 8)
    features = len(clips) * _seconds_a_clip(clips, videos, params.video) / cores
    batches = max(math.ceil((clips["split"] == "train").sum() / train.batch_size), 1)
    fit = batches * train.epochs_of(batches) * STEP_S * max(params.video.frames / 16, 1)
    trials, minutes = params.search.trials, params.search.minutes
    search = min(
        math.inf if trials is None else TRIAL_FACTOR * trials * fit / min(cores, 8),
        60 * (minutes or math.inf),
    )
    fit_rounds = sum(math.ceil(fits / cores) for fits in FITS_SIDE_BY_SIDE)
    return START_UP_S + phrases + features + fit_rounds * fit + search


def _seconds_a_clip(clips: pd.DataFrame, videos: Path, params: VideoParams) -> float:
    frame_s = next((s for name, s in FRAME_S.items() if name in params.backbone), LARGE_FRAME_S)
    isolated(len, b"")  # A decoder's start is no part of a clip's time.
    timed, deadline = [], time.monotonic() + MAX_TIMING_S
    for clip in clips_at(clips.sample(min(CLIPS_TIMED, len(clips)), random_state=0), videos):
        if (started := time.monotonic()) > deadline:
            break
        with suppress(VideoError):
            frames = len(read_frames(clip, params.sampling).images)
            timed.append(time.monotonic() - started + frames * frame_s * (params.size / 224) ** 2)
    return float(np.mean(timed or [0]))

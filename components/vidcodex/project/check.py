"""Report on a table that has been read: its problems, a preview, and how long a run would take.

The estimate's constants are from docs/benchmarks.md. Decoding is timed on a few of the clips.
"""

import math
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from vidcodex.concepts.curation import Curation, read_descriptions
from vidcodex.data.annotations import NO_ROW, Annotations
from vidcodex.data.footage import clips_at
from vidcodex.data.split import label_names
from vidcodex.data.validate import Check
from vidcodex.errors import InputError, VideoError
from vidcodex.features.validate import require_text_tower, require_usable_backbone
from vidcodex.params import Params, VideoParams
from vidcodex.reports.clip_pages import write_preview
from vidcodex.reports.page import page_path
from vidcodex.utils.files import PathLike
from vidcodex.utils.parallel import core_count
from vidcodex.video.frames import read_frames
from vidcodex.video.isolation import isolated

MAX_PREVIEWS = 10
START_UP_S = 60
PARSE_S, EMBED_S, MAX_EMBEDDED = 0.0007, 0.004, 35_000  # For each distinct explanation.
FRAME_S = {"mobilenet": 0.007, "efficientnet_b0": 0.012, "resnet18": 0.03}  # One core, 224 pixels.
VIDEO_SAMPLE_S = {"xclip": 0.05, "videomae": 0.12}  # These work on repeated frames too.
SECOND_BACKBONE_S = 0.9  # For a clip.
LARGE_FRAME_S = 0.11
STEP_S = 0.007  # Of training, at 16 frames.
FITS_IN_PARALLEL = 6, 5  # In the stages train and black_box. A fold is part of one.
TRIAL_FACTOR = 1.2  # A trial also groups and prunes.
CLIPS_TIMED, MAX_TIMING_S = 6, 2


def check_data(
    data: Annotations,
    videos: Path | None,
    params: Params,
    *,
    preview: PathLike | None,
    rows: list[int],
    project: Path = Path(),
    curation: Curation | None = None,
) -> Check:
    if preview is None and rows:
        raise InputError("Rows are chosen for a preview. Name its file too.")
    if preview is not None:
        if videos is None:
            raise InputError("A preview needs the videos, so it cannot be text-only.")
        shown, sampling = _to_preview(data, rows), params.video.sampling
        write_preview(page_path(preview), shown.itertuples(), clips_at(shown, videos), sampling)
    try:
        if curation:
            read_descriptions(
                curation, label_names(data.clips()), ignored=params.data.ignore_labels
            )
        if videos is not None:
            require_usable_backbone(params.video, project)
            if curation and curation.describe:
                require_text_tower(params.video, project)
    except InputError as error:
        found = Check.of(data, estimate_s=None)
        return replace(found, obstacles=[*found.obstacles, str(error).replace("\n", " ")])
    return Check.of(data, estimate_s=estimate_seconds(data, videos, params) if videos else None)


def _to_preview(data: Annotations, rows: list[int]) -> pd.DataFrame:
    """Give the rows asked for, or else a training clip of each label."""
    if not rows:
        training = data.rows[data.rows["split"] == "train"]
        return training.drop_duplicates("label").head(MAX_PREVIEWS)
    if missing := set(rows) - (set(data.rows["row"]) - {NO_ROW}):
        reasons = [f": {drop.reason}" for drop in data.dropped if drop.row == min(missing)]
        raise InputError(f"Row {min(missing)} has no clip to show{''.join(reasons[:1])}.")
    return data.rows[data.rows["row"].isin(rows)]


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
    fit_rounds = sum(math.ceil(fits / cores) for fits in FITS_IN_PARALLEL)
    return START_UP_S + phrases + features + fit_rounds * fit + search


def _seconds_a_clip(clips: pd.DataFrame, videos: Path, params: VideoParams) -> float:
    isolated(len, b"")  # A decoder's start is no part of a clip's time.
    timed, deadline = [], time.monotonic() + MAX_TIMING_S
    for clip in clips_at(clips.sample(min(CLIPS_TIMED, len(clips)), random_state=0), videos):
        if (started := time.monotonic()) > deadline:
            break
        with suppress(VideoError):
            frames = len(read_frames(clip, params.sampling).images)
            timed.append(time.monotonic() - started + _backbone_seconds(params, frames))
    return float(np.mean(timed or [0]))


def _backbone_seconds(params: VideoParams, distinct_frames: int) -> float:
    known = {name: s * distinct_frames for name, s in FRAME_S.items()}
    known |= {name: s * max(params.frames, 16) for name, s in VIDEO_SAMPLE_S.items()}
    matches = (s for name, s in known.items() if name in params.backbone)
    seconds = next(matches, LARGE_FRAME_S * distinct_frames)
    return (seconds + SECOND_BACKBONE_S * bool(params.second_backbone)) * (params.size / 224) ** 2

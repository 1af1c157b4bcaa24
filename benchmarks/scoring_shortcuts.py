"""What decoding's shortcuts cost in accuracy: python benchmarks/scoring_shortcuts.py DEMO SCRATCH

The sample's clips are too short and small for any shortcut, so they are filmed again, at a higher
rate and with more keyframes, and deblocking is skipped although they are hardly shrunk. Each of
the projects in SCRATCH then has features for benchmarks/crossvalidation.py.
"""

import shutil
import sys
from pathlib import Path
from random import Random
from unittest import mock

import av
import pandas as pd

import vidcodex
from vidcodex.data.sample import generate
from vidcodex.data.sample.animation import HEIGHT, WIDTH, draw_frame, invent_ballpark
from vidcodex.data.sample.plays import SECONDS, Play
from vidcodex.features.backbone import Backbone
from vidcodex.features.shards import write_shards
from vidcodex.video import decoding, frames, plan

RATE, KEYFRAMES_EVERY = 66, 29
NEVER = 10**9
VARIANTS = {  # From when deblocking is skipped, and from when samples move.
    "exact": (NEVER, NEVER),
    "moved": (NEVER, plan.MIN_FRAMES_TO_REACH),
    "not-deblocked": (0, NEVER),
}


def film(play: Play, rng: Random, path: Path) -> None:
    park = invent_ballpark(rng)
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as container:
        options = {"preset": "superfast", "crf": "26", "g": str(KEYFRAMES_EVERY), "threads": "1"}
        stream = container.add_stream("h264", RATE, options, width=WIDTH, height=HEIGHT)
        for index in range(round(SECONDS * RATE)):
            image = draw_frame(play, park, index / RATE)
            container.mux(stream.encode(av.VideoFrame.from_image(image)))
        container.mux(stream.encode())


def main() -> None:
    demo, scratch = map(Path, sys.argv[1:])
    if not (scratch / "sample").exists():
        with mock.patch.object(generate, "_film", film):
            generate.generate_sample(scratch / "sample")
    for name, (shrink, reach) in VARIANTS.items():
        if (scratch / name).exists():
            continue
        project = vidcodex.Project(shutil.copytree(demo, scratch / name, symlinks=True))
        layout, sampling = project.layout, project.params.video
        backbone = Backbone(layout.backbone)
        with (
            mock.patch.object(decoding, "MIN_SHRINK_TO_SKIP_DEBLOCKING", shrink),
            mock.patch.object(plan, "MIN_FRAMES_TO_REACH", reach),
            mock.patch.object(frames, "isolated", lambda work, *arguments: work(*arguments)),
        ):
            videos = pd.read_parquet(layout.footage)["video"]
            clips = (frames.Clip(scratch / "sample" / video) for video in videos)
            features = (backbone.features(frames.read_frames(clip, sampling)) for clip in clips)
            shape = sampling.frames, backbone.width
            write_shards(layout.features, features, shape=shape, streams=backbone.streams)


if __name__ == "__main__":
    main()

"""Hold explanations against the sample's true events: python benchmarks/sample.py DIR [--shaky]

--shaky is the harder variant. The camera jolts at every frame, and people walk past in front.
"""

import argparse
import sys
from pathlib import Path

import av
import numpy as np
import pandas as pd
from sample_truth import judge_model

import vidcodex
from vidcodex.data.sample.generate import FPS, NO_LABEL, generate_sample
from vidcodex.params import parse_settings

JOLT_PIXELS, PASSER_WIDTH = 8, 50


def make_shaky(video: Path, rng: np.random.Generator) -> None:
    with av.open(video) as source:
        images = [frame.to_ndarray(format="rgb24") for frame in source.decode(video=0)]
    height, width, _ = images[0].shape
    (start, end), coat = rng.integers(width, size=2), rng.integers(90, size=3)
    path = np.linspace(start, end, len(images))
    with av.open(video, "w") as container:
        stream = container.add_stream(
            "h264", rate=FPS, options={"preset": "superfast", "threads": "1"}
        )
        stream.codec_context.width, stream.codec_context.height = width, height
        for image, left in zip(images, path.astype(int), strict=True):
            image[height // 3 :, left : left + PASSER_WIDTH] = coat
            jolted = np.roll(
                image, rng.integers(-JOLT_PIXELS, JOLT_PIXELS + 1, size=2).tolist(), axis=(0, 1)
            )
            container.mux(stream.encode(av.VideoFrame.from_ndarray(jolted, format="rgb24")))
        container.mux(stream.encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shaky", action="store_true")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    folder, sample = arguments.folder, arguments.folder / "clips"
    if not folder.exists():
        generate_sample(sample)
        rng = np.random.default_rng(0)
        for video in sorted(sample.glob("videos/*")) if arguments.shaky else []:
            make_shaky(video, rng)
        params = {"data.ignore_labels": [NO_LABEL], **parse_settings(arguments.set)}
        vidcodex.init(folder, annotations=sample / "annotations.csv", params=params)
    project, runs = vidcodex.Project(folder), []
    for seed in range(arguments.seeds):
        project.run({"seed": seed})
        runs.append(judge_model(project, sample))
    table = pd.DataFrame(runs)
    sys.stdout.write(pd.concat([table, table.agg(["mean", "std"])]).T.round(3).to_string() + "\n")


if __name__ == "__main__":
    main()

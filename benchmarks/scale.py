"""See how a run grows with its clips: python benchmarks/scale.py DIR [--clips 2000] [--set K=V]

It runs on `--clips` clips and on ten times as many. Each is one small frame, so that it is quick to
make and to read, but its features are as large as any clip's.
"""

import argparse
import shlex
import sys
from pathlib import Path
from random import Random

import av
import numpy as np
import pandas as pd
from interfaces import TIMES_LARGER
from interfaces_user import User

from vidcodex.data.sample.plays import LABELS, explain, invent_play
from vidcodex.utils.parallel import map_on_cores

SIDE = 32


def make_clips(folder: Path, count: int) -> None:
    def film(number: int) -> str:
        image = np.random.default_rng(number).integers(64, size=(SIDE, SIDE, 3), dtype=np.uint8)
        image[:, :, 0] += 40 * (number % len(LABELS))  # This shade tells the label.
        with av.open(folder / f"{number}.mp4", "w") as container:
            stream = container.add_stream("mpeg4", rate=1, width=SIDE, height=SIDE)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="rgb24")))
            container.mux(stream.encode())
        return f"{number}.mp4"

    folder.mkdir()
    rng, labels = Random(count), [LABELS[number % len(LABELS)] for number in range(count)]
    table = {
        "video": list(map_on_cores(film, range(count))),
        "label": labels,
        "explanation": [explain(invent_play(label, rng), rng) for label in labels],
    }
    pd.DataFrame(table).to_csv(folder / "annotations.csv", index=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--clips", type=int, default=2000)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    settings = shlex.join(f"--set={setting}" for setting in arguments.set)
    for clips in (arguments.clips, TIMES_LARGER * arguments.clips):
        user = User(arguments.folder.resolve() / str(clips))
        make_clips(user.folder / "data", clips)
        user.run(
            f"vidcodex init project --preset fast --annotations data/annotations.csv {settings}"
        )
        user.place = user.folder / "project"
        first, again = user.run("vidcodex run"), user.run("vidcodex run")
        features = sum(file.stat().st_size for file in (user.place / "build/features").iterdir())
        sys.stdout.write(
            f"{clips} clips, with {features / 1e9:.1f} GB of features: {first.seconds:.0f} s and "
            f"{first.gigabytes:.1f} GB, and with nothing new {again.seconds:.1f} s\n"
        )


if __name__ == "__main__":
    main()

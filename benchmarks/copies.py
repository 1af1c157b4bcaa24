"""Measure near-duplicate detection: python benchmarks/copies.py FOLDER...

Each folder's clips are searched together with lossy copies of 75 of them. This prints the copies
that were found, and the pairs among the folder's own clips, which may be true or false.
"""

import argparse
import sys
import tempfile
from collections import Counter
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from vidcodex.data.near_duplicates import near_duplicates
from vidcodex.utils.parallel import map_on_cores
from vidcodex.video.fingerprint import Fingerprint, fingerprint
from vidcodex.video.frames import Clip
from vidcodex.video.sources import videos_in
from vidcodex.video.timeline import survey

COPIES = 75
KINDS = {  # The scale, and the share that is cut from the start.
    "re-encoded": (1, 0),
    "resized": (0.5, 0),
    "trimmed": (1, 0.25),
    "resized and trimmed": (0.5, 0.25),
}


def write_copy(source: Path, path: Path, scale: float, trim: float) -> None:
    with av.open(source) as original, av.open(path, "w") as copy:
        frames = list(original.decode(video=0))
        frames = frames[int(trim * len(frames)) :]
        rate = original.streams.video[0].average_rate or Fraction(25)
        stream = copy.add_stream("h264", rate=rate, options={"crf": "30"})
        stream.codec_context.width, stream.codec_context.height = (
            2 * round(scale * side / 2) for side in (frames[0].width, frames[0].height)
        )
        for number, frame in enumerate(frames):
            frame.pts, frame.time_base = number, 1 / rate
            copy.mux(stream.encode(frame))
        copy.mux(stream.encode())


def take(video: Path) -> Fingerprint:
    return fingerprint(Clip(video), survey(video).duration_s)


def measure(folder: Path, scratch: Path) -> None:
    videos = [Path(str(video)) for video in videos_in(folder)]
    chosen = np.random.default_rng(0).permutation(len(videos))[:COPIES].tolist()
    copies = {
        (source, len(videos) + n): [*KINDS][n % len(KINDS)] for n, source in enumerate(chosen)
    }
    files = [*videos, *(scratch / f"{number}.mp4" for _, number in copies)]
    for (source, number), kind in copies.items():
        write_copy(files[source], files[number], *KINDS[kind])
    pairs = set(near_duplicates(list(map_on_cores(take, files)), list(map(str, files))))
    made, found = Counter(copies.values()), Counter(copies[pair] for pair in pairs & set(copies))
    own = [f"{videos[a].name} {videos[b].name}" for a, b in sorted(pairs) if b < len(videos)]
    counts = ", ".join(f"{kind} {found[kind]}/{made[kind]}" for kind in KINDS)
    sys.stdout.write(f"{folder}: {counts}\n{len(own)} pairs among {len(videos)} clips: {own}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    for folder in parser.parse_args().folders:
        with tempfile.TemporaryDirectory() as scratch:
            measure(folder, Path(scratch))


if __name__ == "__main__":
    main()

"""Are reasons timed in the right clip? python benchmarks/joined.py PROJECT [--pairs 100]

It joins test clips of different labels in pairs, and scores each pair as one clip. A reason belongs
to the clip whose label more often has that concept. This prints the share whose middle is in it.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import av
import numpy as np

import vidcodex
from vidcodex.pipeline.prepare import labelled_clips

FPS, WIDTH, HEIGHT = 30, 320, 240


def join(videos: list[Path], out: Path) -> float:
    """Write the videos one after another, and give the time at which the last begins."""
    with av.open(out, "w") as container:
        stream = container.add_stream("h264", rate=FPS, options={"preset": "superfast"})
        stream.codec_context.width, stream.codec_context.height, written = WIDTH, HEIGHT, 0
        for video in videos:
            begins = written / FPS
            with av.open(video) as source:
                for frame in source.decode(video=0):
                    image = frame.to_ndarray(format="rgb24", width=WIDTH, height=HEIGHT)
                    container.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="rgb24")))
                    written += 1
        container.mux(stream.encode())
    return begins


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("--pairs", type=int, default=100)
    options = parser.parse_args()
    project = vidcodex.Project(options.project)
    layout, bundle = project.layout, vidcodex.load_model(project.layout.model)
    clips = labelled_clips(layout).query("split == 'test'").sample(frac=1, random_state=0)
    pairs = [clips.iloc[n : n + 2] for n in range(0, len(clips) - 1, 2)]
    pairs = [pair for pair in pairs if pair["label"].nunique() == 2][: options.pairs]
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, f"{n}.mp4") for n in range(len(pairs))]
        videos = ([layout.videos(project.params.data) / v for v in pair["video"]] for pair in pairs)
        cuts = list(map(join, videos, files, strict=True))
        scores = bundle.score(files)

    rates, right = {concept.id: concept.rates for concept in bundle.manifest.concepts}, []
    for pair, cut, score in zip(pairs, cuts, scores, strict=True):
        for concept in (concept for concept in score.concepts if concept.present):
            first, second = (rates[concept.id][bundle.labels.index(n)] for n in pair["label"])
            is_early = (concept.start_s + concept.end_s) / 2 < cut
            right.append(first > second if is_early else second > first)
    sys.stdout.write(f"{np.mean(right):.1%} of {len(right)} reasons, in {len(pairs)} pairs\n")


if __name__ == "__main__":
    main()

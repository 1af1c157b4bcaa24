"""Write the sample: its clips, its annotation table and its true events."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random

import av

from vidcodex.data.sample.animation import HEIGHT, WIDTH, draw_frame, invent_ballpark
from vidcodex.data.sample.plays import EXCUSES, LABELS, SECONDS, Play, explain, invent_play
from vidcodex.utils.files import atomic_write
from vidcodex.utils.parallel import core_count, map_in_forks
from vidcodex.utils.progress import track

FPS = 12
NO_LABEL = "none"
UNLABELLED_CLIPS = 4


def generate_sample(folder: Path, *, clips: int = 400, seed: int = 0) -> None:
    """Make `folder`, with annotations.csv, events.csv, videos/, and in new/ a clip of each label.

    events.csv is for evaluation, and training never reads it. The table omits the clips in new/.
    """
    rng = Random(seed)
    labels = [LABELS[index % len(LABELS)] for index in range(clips + UNLABELLED_CLIPS)]
    rng.shuffle(labels)
    listed = {f"videos/{n:04}.mp4": invent_play(label, rng) for n, label in enumerate(labels)}
    plays = listed | {f"new/{label}.mp4": invent_play(label, rng) for label in LABELS}

    annotations = [
        (video, play.label, explain(play, rng))
        for video, play in list(listed.items())[:clips]
        for _ in range(rng.choice([1, 2, 2, 3]))
    ]
    annotations += [(video, NO_LABEL, rng.choice(EXCUSES)) for video in list(listed)[clips:]]
    events = [
        (video, play.label, event, round(start, 2), round(end, 2))
        for video, play in plays.items()
        for event, (start, end) in play.events.items()
    ]

    with atomic_write(folder) as draft:

        def film(video: str) -> None:
            _film(plays[video], Random(f"{seed} {video}"), draft / video)

        films = map_in_forks(film, list(plays), at_once=core_count())
        list(track(films, "Drawing the sample", total=len(plays)))
        _write_csv(draft / "annotations.csv", ["video", "label", "explanation"], annotations)
        _write_csv(draft / "events.csv", ["video", "label", "event", "start_s", "end_s"], events)


def _film(play: Play, rng: Random, path: Path) -> None:
    park = invent_ballpark(rng)
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as container:
        # One thread makes the bytes the same on any number of cores.
        options = {"preset": "superfast", "crf": "24", "threads": "1"}
        stream = container.add_stream("h264", rate=FPS, options=options)
        stream.codec_context.width, stream.codec_context.height = WIDTH, HEIGHT
        for index in range(round(SECONDS * FPS)):
            image = draw_frame(play, park, index / FPS)
            container.mux(stream.encode(av.VideoFrame.from_image(image)))
        container.mux(stream.encode())


def _write_csv(path: Path, header: list[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])

"""Recode one video in other sizes, lengths and codecs: python benchmarks/scoring_clips.py VIDEO OUT

Each kind gets a folder. A clip that is longer than the video repeats it.
"""

import sys
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path

import av

RATE = 30
X264 = {"preset": "faster"}


@dataclass(frozen=True)
class Kind:
    ending: str
    codec: str
    height: int
    seconds: int
    options: dict[str, str] = field(default_factory=dict)
    loops: int = 1  # Copies of the coded frames, end to end.


KINDS = {
    "h264-360p-10s": Kind("mp4", "libx264", 360, 10, X264),
    "h264-1080p-5s": Kind("mp4", "libx264", 1080, 5, X264),
    "h264-baseline-480p-10s": Kind(
        "mp4", "libx264", 480, 10, X264 | {"profile": "baseline", "g": "30"}
    ),
    "h264-ts-720p-6s": Kind("ts", "libx264", 720, 6, X264 | {"g": "60"}),
    "h264-360p-2min": Kind("mkv", "libx264", 360, 10, X264, loops=12),
    "h264-360p-1h": Kind("mp4", "libx264", 360, 10, X264 | {"g": "60"}, loops=360),
    "hevc-720p-6s": Kind(
        "mp4", "libx265", 720, 6, {"preset": "veryfast", "x265-params": "log-level=0"}
    ),
    "vp9-360p-10s": Kind(
        "webm", "libvpx-vp9", 360, 10, {"cpu-used": "5", "crf": "33", "b": "0", "g": "128"}
    ),
    "av1-360p-10s": Kind("mp4", "libsvtav1", 360, 10, {"preset": "10"}),
    "mpeg4-240p-7s": Kind("avi", "mpeg4", 240, 7, {"b": "600k", "g": "12"}),
}


def recode(source: Path, out: Path, kind: Kind) -> None:
    height, width = kind.height, 2 * round(kind.height * 8 / 9)
    with av.open(source) as video:
        decoded = islice(video.decode(video=0), kind.seconds * RATE)
        frames = [frame.reformat(width, height, "yuv420p") for frame in decoded]
    with av.open(out, "w") as container:
        stream = container.add_stream(kind.codec, rate=RATE, options=kind.options)
        assert isinstance(stream, av.VideoStream)
        stream.codec_context.width, stream.codec_context.height, packets = width, height, []
        stream.codec_context.thread_count = 1  # Threads would cut each frame into slices.
        for number, frame in enumerate(islice(cycle(frames), kind.seconds * RATE)):
            frame.pts, frame.time_base = number, Fraction(1, RATE)
            frame.pict_type = av.video.frame.PictureType.NONE
            packets += stream.encode(frame)
        packets += stream.encode()
        for loop in range(kind.loops):
            for packet in packets:
                assert packet.pts is not None
                assert packet.dts is not None
                copy, shift = av.Packet(bytes(packet)), loop * kind.seconds * RATE
                copy.pts, copy.dts, copy.duration = packet.pts + shift, packet.dts + shift, 1
                copy.time_base, copy.is_keyframe = Fraction(1, RATE), packet.is_keyframe
                copy.stream = stream
                container.mux(copy)


def main() -> None:
    source, out = map(Path, sys.argv[1:])
    for name, kind in KINDS.items():
        (out / name).mkdir(parents=True, exist_ok=True)
        recode(source, out / name / f"clip.{kind.ending}", kind)


if __name__ == "__main__":
    main()

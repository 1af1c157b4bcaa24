"""The least certain clips of a batch, for a person to look over."""

from pathlib import Path

from vidcodex.errors import VideoError
from vidcodex.params import Sampling
from vidcodex.reports.page import write_page
from vidcodex.reports.pictures import picture, spread
from vidcodex.scoring.summary import Summary
from vidcodex.video.frames import Clip, read_frames
from vidcodex.workers import map_on_cores

FRAMES_PER_CLIP, PICTURE_HEIGHT = 6, 140


def write_review_page(path: Path, summary: Summary, sampling: Sampling) -> None:
    def strip(clip: Clip) -> list[tuple[float, str]]:
        try:
            frames = read_frames(clip, sampling)
        except VideoError:
            return []
        return [
            (frames.moments_s[sample], picture(frames, sample, height=PICTURE_HEIGHT))
            for sample in spread(sampling.frames, FRAMES_PER_CLIP)
        ]

    doubtful = summary.doubtful
    strips = map_on_cores(strip, (clip for clip, _ in doubtful))
    cards = list(zip((score for _, score in doubtful), strips, strict=True))
    write_page(path, "review_page.html", summary=summary, cards=cards)

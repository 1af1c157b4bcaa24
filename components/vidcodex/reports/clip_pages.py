"""Pages of scored clips: one clip's explanation, and the least certain clips of a batch."""

from pathlib import Path

from vidcodex.errors import VideoError
from vidcodex.params import Sampling
from vidcodex.reports.page import picture, spread, write_page
from vidcodex.scoring.explanation import Explanation
from vidcodex.scoring.summary import Summary
from vidcodex.utils.parallel import map_on_cores
from vidcodex.video.frames import Clip, read_frames

FRAMES_ON_TIMELINE = 8
CLOSE_UP_HEIGHT = 180
FRAMES_PER_CLIP, PICTURE_HEIGHT = 6, 140


def write_clip_page(path: Path, explanation: Explanation) -> None:
    score, frames = explanation.score, explanation.frames
    assert frames, "A clip that cannot be read has no page."
    edges, moments = frames.edges_s, frames.moments_s
    closest = [int(abs(moments - (c.start_s + c.end_s) / 2).argmin()) for c in score.concepts]
    write_page(
        path,
        "clip_page.html",
        explanation=explanation,
        score=score,
        strip=[
            (moments[sample], picture(frames, sample, height=CLOSE_UP_HEIGHT))
            for sample in spread(len(moments), FRAMES_ON_TIMELINE)
        ],
        close_ups=[picture(frames, sample, height=CLOSE_UP_HEIGHT) for sample in closest],
        along=lambda time: round(100 * (time - edges[0]) / (edges[-1] - edges[0]), 2),
    )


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

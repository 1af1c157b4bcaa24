"""One clip's explanation as a page: its frames on a timeline, and what each concept counted for."""

from pathlib import Path

from vidcodex.reports.page import write_page
from vidcodex.reports.pictures import picture, spread
from vidcodex.scoring.explanation import Explanation

FRAMES_ON_TIMELINE = 8
PICTURE_HEIGHT = 180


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
            (moments[sample], picture(frames, sample, height=PICTURE_HEIGHT))
            for sample in spread(len(moments), FRAMES_ON_TIMELINE)
        ],
        close_ups=[picture(frames, sample, height=PICTURE_HEIGHT) for sample in closest],
        along=lambda time: round(100 * (time - edges[0]) / (edges[-1] - edges[0]), 2),
    )

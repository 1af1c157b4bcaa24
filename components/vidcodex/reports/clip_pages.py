"""Pages of clips: one's explanation, the least certain of a batch, and a table's preview."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from vidcodex.errors import VideoError
from vidcodex.params import Sampling
from vidcodex.reports.page import as_jpeg, picture, spread, write_page
from vidcodex.scoring.batch import Summary
from vidcodex.scoring.explanation import Explanation, is_dead_camera
from vidcodex.utils.parallel import map_on_cores
from vidcodex.video.frames import Clip, Frames, read_frames

FRAMES_ON_TIMELINE = 8
CLOSE_UP_HEIGHT = 180
FRAMES_PER_CLIP, PICTURE_HEIGHT = 6, 140
WHOLE_FRAME = Sampling(frames=1, size=480)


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
        is_dead_camera=is_dead_camera(score),
        strip=_strip(frames, FRAMES_ON_TIMELINE, CLOSE_UP_HEIGHT),
        close_ups=[picture(frames, sample, height=CLOSE_UP_HEIGHT) for sample in closest],
        along=lambda time: round(100 * (time - edges[0]) / (edges[-1] - edges[0]), 2),
    )


def write_review_page(path: Path, summary: Summary, sampling: Sampling) -> None:
    def strip(clip: Clip) -> list[tuple[float, str]]:
        try:
            return _strip(read_frames(clip, sampling), FRAMES_PER_CLIP, PICTURE_HEIGHT)
        except VideoError:
            return []

    doubtful = summary.doubtful
    strips = map_on_cores(strip, (clip for clip, _ in doubtful))
    cards = list(zip((score for _, score in doubtful), strips, strict=True))
    write_page(path, "review_page.html", summary=summary, cards=cards)


def _strip(frames: Frames, count: int, height: int) -> list[tuple[float, str]]:
    samples = spread(len(frames.samples), count)
    return [(frames.moments_s[n], picture(frames, n, height=height)) for n in samples]


def write_preview(path: Path, rows: Iterable[Any], clips: list[Clip], sampling: Sampling) -> None:
    """Show the `clips` of these `rows` of the table, as the model will see them."""

    def look(clip: Clip) -> dict[str, Any]:
        try:
            whole, frames = read_frames(clip, WHOLE_FRAME), read_frames(clip, sampling)
        except VideoError as error:
            return {"error": str(error)}
        edges, (_, firsts) = frames.edges_s, np.unique(frames.samples, return_index=True)
        return {
            "error": frames.damage,
            "dead_feed": frames.dead_feed,
            "whole": picture(whole, 0, height=240),
            "seconds": frames.duration_s,
            "gap": edges[1] - edges[0],
            "frames": list(zip(frames.moments_s[firsts], map(as_jpeg, frames.images), strict=True)),
        }

    shown = list(zip(rows, map_on_cores(look, clips), strict=True))
    write_page(path, "preview_page.html", clips=shown, sampling=sampling)

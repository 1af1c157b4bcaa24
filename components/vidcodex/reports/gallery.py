"""Choose and picture the validation clips that the report shows. Test clips stay unseen."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidcodex.errors import VideoError
from vidcodex.evaluation.metrics import Truth
from vidcodex.params import Sampling
from vidcodex.reports.page import picture, spread
from vidcodex.scoring.decision import Decisions, Floats, softmax
from vidcodex.scoring.explanation import frame_reaching
from vidcodex.utils.parallel import map_on_cores
from vidcodex.utils.progress import track
from vidcodex.video.frames import Clip, read_frames

MAX_MISTAKES, FRAMES_PER_MISTAKE = 8, 4
BEST_CLIPS = 2
MAX_PICTURED_CONCEPTS = 100
PICTURE_HEIGHT = 96


@dataclass(frozen=True)
class HeldOut:
    """The clips of a split, and what the model made of them."""

    clips: list[Clip]
    names: list[str]
    truth: Truth
    decisions: Decisions
    beliefs: Floats  # [clips, frames, concepts]


@dataclass(frozen=True)
class Shot:
    """A clip, at the frame where a concept shows most."""

    clip: int
    frame: int
    probability: float


@dataclass(frozen=True)
class Gallery:
    mistakes: list[int]  # Clips, the surest first.
    shots: list[dict[str, list[Shot]]]  # For each concept: "best", "missed" and "false_alarm".
    strip: list[int]  # The frames that show a mistake.
    pictures: dict[tuple[int, int], str]  # By clip and frame. A clip that has gone has none.


def make_gallery(validation: HeldOut, sampling: Sampling) -> Gallery:
    decisions = validation.decisions
    wrong = np.flatnonzero(decisions.labels != validation.truth.labels)
    mistakes = _highest(wrong, softmax(decisions.logits).max(axis=1), MAX_MISTAKES)
    concepts = min(decisions.concepts.shape[1], MAX_PICTURED_CONCEPTS)
    shots = [_shots(validation, k) for k in range(concepts)]

    strip = spread(sampling.frames, FRAMES_PER_MISTAKE)
    wanted = {clip: set(strip) for clip in mistakes}
    for shot in (shot for kinds in shots for kind in kinds.values() for shot in kind):
        wanted.setdefault(shot.clip, set()).add(shot.frame)

    def take(clip: int) -> dict[tuple[int, int], str]:
        try:
            frames = read_frames(validation.clips[clip], sampling)
        except VideoError:
            return {}
        return {(clip, n): picture(frames, n, height=PICTURE_HEIGHT) for n in wanted[clip]}

    taken = track(map_on_cores(take, wanted), "Taking pictures", total=len(wanted))
    return Gallery(
        mistakes, shots, strip, {key: url for part in taken for key, url in part.items()}
    )


def _shots(validation: HeldOut, k: int) -> dict[str, list[Shot]]:
    scores, present = validation.decisions.concepts[:, k], validation.decisions.present[:, k]
    held, known = validation.truth.concepts[:, k], validation.truth.known
    chosen = {
        "best": _highest(np.flatnonzero(held & present), scores, BEST_CLIPS),
        "missed": _highest(np.flatnonzero(held & ~present), -scores, 1),
        "false_alarm": _highest(np.flatnonzero(known & ~held & present), scores, 1),
    }
    return {
        kind: [
            Shot(n, frame_reaching(validation.beliefs[n, :, k], 0.5), float(scores[n]))
            for n in clips
        ]
        for kind, clips in chosen.items()
    }


def _highest(clips: NDArray[np.intp], scores: Floats, count: int) -> list[int]:
    return clips[np.argsort(-scores[clips], kind="stable")[:count]].tolist()

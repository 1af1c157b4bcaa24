"""When a concept is seen: from the localizer's curves over a clip's samples, to a run of them.

The look says which part of a clip a concept belongs to. Within that part, motion says when it
happens, if motion tells of it at all.
"""

from collections.abc import Mapping

import numpy as np

from vidcodex.concepts.words import NEGATIONS
from vidcodex.scoring.decision import Floats
from vidcodex.scoring.manifest import ConceptEntry, Manifest

SHARE_OF_PEAK = 0.6
MIN_LOOK = 0.2  # Of its highest. A frame that looks less like the concept is another scene.
MIN_MOTION = 0.3  # Of what the look tells. If motion tells less, the concept is seen throughout.
MIN_SAMPLES = 3  # What is left to a concept whose consequence begins at once.
MAX_SHARE_OF_EVENT = 0.75  # Of a clip. What lasts longer is a state.
MIN_SHARE_OF_SURPRISE = 0.1

Span = tuple[int, int]  # The first sample, and the one after the last.


def find_spans(
    curves: Floats, concepts: Floats, present: list[int], manifest: Manifest
) -> Mapping[int, Span]:
    """Give the span of each `present` concept, from a clip's [frames, concepts, 2] curves."""
    if manifest.format == 1:
        surprises = concepts - manifest.prior
        return {k: span_of_climb(curves[:, k], surprise=surprises[k]) for k in present}
    spans = {k: _own_span(curves[:, k], manifest.concepts[k]) for k in present}
    return {
        k: until_consequences(
            span, [spans[j] for j in manifest.concepts[k].leads_to if j in spans], len(curves)
        )
        for k, span in spans.items()
    }


def _own_span(curves: Floats, concept: ConceptEntry) -> Span:
    if not NEGATIONS.isdisjoint(concept.name.split()):
        return 0, len(curves)  # What did not happen has no moment.
    evidence = evidence_of(curves, concept.prior)
    start, end = strongest_run(evidence)
    if end - start < MIN_SAMPLES:  # It may be just the peak of something longer.
        return strongest_run(evidence, share=SHARE_OF_PEAK / 2)
    return start, end


def evidence_of(curves: Floats, prior: float) -> Floats:
    """From a concept's chance by each frame's look and motion, give how far each shows it."""
    look, motion = curves.T
    in_scene = (look >= MIN_LOOK * look.max()).astype(np.float32)
    moving = (motion - prior).clip(min=0) * in_scene
    return moving if moving.max() > MIN_MOTION * max(look.max() - prior, 0) else in_scene


def strongest_run(evidence: Floats, *, share: float = SHARE_OF_PEAK) -> Span:
    """Give the run of samples that rises furthest, in sum, above a `share` of the peak."""
    totals = np.r_[0, np.cumsum(evidence - share * evidence.max())]
    end = int((totals - np.minimum.accumulate(totals)).argmax())
    return int(totals[:end].argmin()), end


def until_consequences(span: Span, consequences: list[Span], samples: int) -> Span:
    """Begin a span no later than what it leads to, and end it where that takes over.

    A ball in flight tells that the bat hit it, but does not show that. A consequence that fills
    most of the clip has no moment of its own, and changes nothing.
    """
    start, end = span
    for begins, ends in consequences:
        if ends - begins <= MAX_SHARE_OF_EVENT * samples and ends > start and ends >= end - 1:
            start = start if start <= begins else max(begins - 1, 0)
            end = min(end, max(begins, start + MIN_SAMPLES))
    return start, end


def span_of_climb(belief: Floats, *, surprise: float) -> Span:
    """Read a curve of format 1, which is the belief in a concept from the frames so far.

    The span is centred where that has climbed halfway. `surprise` is how far the concept is above
    its prior: if the climb accounts for little of that, the span is the whole clip.
    """
    climb = belief - np.minimum.accumulate(belief)
    if climb.max() <= MIN_SHARE_OF_SURPRISE * max(surprise, 0):
        return 0, len(belief)
    early, middle, late = (int(np.argmax(climb >= p * climb.max())) for p in (0.25, 0.5, 0.75))
    reach = min((late - early) // 2, middle, len(belief) - 1 - middle)
    return middle - reach, middle + reach + 1

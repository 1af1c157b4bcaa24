"""What a batch came to."""

import heapq
from collections import Counter
from dataclasses import dataclass, field

from vidcodex.scoring.explanation import UNFAMILIAR
from vidcodex.scoring.records import Score
from vidcodex.video.frames import Clip

MAX_DOUBTFUL, MAX_FAILURES = 24, 10
MIN_UNFAMILIAR_SHARE = 0.25  # About one in a hundred validation clips is flagged.


@dataclass
class Summary:
    """The counts are of the whole file. `scored` and `seconds` are of this run alone."""

    model: str
    statuses: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    scored: int = 0
    unfamiliar: int = 0  # Of those scored.
    seconds: float = 0.0
    provider: str = ""
    failures: list[Score] = field(default_factory=list)  # The first few.
    _doubtful: list[tuple[float, int, Clip, Score]] = field(default_factory=list, repr=False)

    @property
    def has_drifted(self) -> bool:
        return self.unfamiliar >= max(MIN_UNFAMILIAR_SHARE * self.scored, 1)

    @property
    def doubtful(self) -> list[tuple[Clip, Score]]:
        """Give the least certain clips, the very least first."""
        return [(clip, score) for *_, clip, score in sorted(self._doubtful, reverse=True)]

    def count_scored(self, score: Score) -> None:
        self.scored += 1
        self.unfamiliar += UNFAMILIAR in score.warnings

    def count_written(self, score: Score, clip: Clip | None) -> None:
        """`clip` is None for the record of a file that has gone."""
        self.statuses[score.status] += 1
        self.labels.update([score.label] if score.label is not None else [])
        if clip and score.error and len(self.failures) < MAX_FAILURES:
            self.failures.append(score)
        if clip and score.confidence is not None:
            keep = heapq.heappushpop if len(self._doubtful) == MAX_DOUBTFUL else heapq.heappush
            keep(self._doubtful, (-score.confidence, -self.statuses.total(), clip, score))

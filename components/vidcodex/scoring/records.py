"""What scoring says about a clip."""

from dataclasses import asdict, dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, Literal, Self

from vidcodex.scoring.decision import MAX_SHOWN

if TYPE_CHECKING:
    import pandas as pd


def statement(name: str, present: bool) -> str:
    return name if present else f"not seen: {name}"


@dataclass(frozen=True)
class ShownConcept:
    id: str
    name: str
    present: bool
    probability: float
    attention: float
    contribution: float
    start_s: float
    end_s: float

    @property
    def statement(self) -> str:
        return statement(self.name, self.present)


@dataclass(frozen=True, kw_only=True)
class Score:
    """`base`, `others` and the contributions of `concepts` add up to `logit`."""

    video: str
    clip_start_s: float | None = None
    clip_end_s: float | None = None
    status: Literal["ok", "partial", "error"]
    error: str | None = None
    warnings: list[str] = field(default_factory=list)
    model: str
    label: str | None = None
    confidence: float | None = None
    probabilities: dict[str, float] = field(default_factory=dict)
    logit: float | None = None
    base: float | None = None
    others: float | None = None
    concepts: list[ShownConcept] = field(default_factory=list)

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Self:
        return replace(cls(**record), concepts=[ShownConcept(**c) for c in record["concepts"]])

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def to_row(self, labels: list[str]) -> dict[str, Any]:
        """Flatten the record, into the same columns for every clip."""
        row: dict[str, Any] = self.to_dict() | {"warnings": "; ".join(self.warnings)}
        probabilities, concepts = row.pop("probabilities"), row.pop("concepts")
        for rank, concept in enumerate(concepts + [{}] * (MAX_SHOWN - len(concepts)), start=1):
            row |= {f"concept_{rank}_{f.name}": concept.get(f.name) for f in fields(ShownConcept)}
        return row | {f"probability_{label}": probabilities.get(label) for label in labels}


class Scores(list[Score]):
    """One record for each clip, in input order."""

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        labels = next((list(score.probabilities) for score in self if score.probabilities), [])
        return pd.DataFrame([score.to_row(labels) for score in self])

"""The concepts that discovery found, and the files that they are stored in."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vidcodex.data.annotations import CLIP_KEY
from vidcodex.utils.files import as_key, read_json, write_json, write_text

FORMAT = 1
MOSTLY = 0.5


def repetition_advice(share: float) -> str:
    return (
        f"{share:.0%} of the explanations mostly repeat the label, so reasons can say little more. "
        "Ask annotators: “What do you see that tells you so? Name the things, and what they do, "
        "without using the label.”"
    )


@dataclass(frozen=True)
class Concept:
    """Everything here comes from training clips."""

    id: str
    name: str
    phrases: list[str]  # Commonest first.
    support: int  # The clips that hold it.
    support_by_label: dict[str, int]
    information_share: float
    position: float = 0.5  # How far through an explanation it tends to come, from 0 to 1.
    describes: list[str] = field(default_factory=list)  # The labels that the curation gives it.


@dataclass(frozen=True)
class ConceptMatrix:
    """All that a model learns its concepts from."""

    mentions: NDArray[np.float32]  # [clips, concepts], the share of a clip's explanations
    phrases: list[list[str]]  # Each concept's, commonest first.
    describes: Sequence[Sequence[str]] = ()  # For each, the labels that it describes.


@dataclass(frozen=True)
class Vocabulary:
    concepts: list[Concept]
    mentions: NDArray[np.float32]  # [clips, concepts], the share of a clip's explanations
    funnel: dict[str, int]  # What is left after each step, as in the paper's Table 2.
    coverage: float  # The share of explained training clips that hold a concept.
    restatements: list[str]  # Phrases that were left out for restating a label.
    information_bits: list[float]  # What the first 0, 1, 2... groups hold.
    repeats_label: float = 0.0  # The share of training explanations that say little else.

    @property
    def matrix(self) -> NDArray[np.bool_]:
        """Give [clips, concepts]: whether any of a clip's explanations holds the concept."""
        return self.mentions > 0

    @property
    def described_labels(self) -> set[str]:
        return {label for concept in self.concepts for label in concept.describes}

    @classmethod
    def empty(cls, clips: int) -> Vocabulary:
        funnel = dict.fromkeys(["extraction", "completion", "grouping", "pruning"], 0)
        return cls([], np.zeros((clips, 0), np.float32), funnel, 0, [], [0])

    def for_training(self) -> ConceptMatrix:
        phrases, describes = (
            [c.phrases for c in self.concepts],
            [c.describes for c in self.concepts],
        )
        return ConceptMatrix(self.mentions, phrases, describes)

    def to_frame(self) -> pd.DataFrame:
        """Give a row for each concept, with a `support_by_label` column for each label."""
        return pd.json_normalize([asdict(concept) for concept in self.concepts])

    def save(self, folder: Path, clips: pd.DataFrame) -> None:
        content = {name: value for name, value in asdict(self).items() if name != "mentions"}
        write_json(folder / "concepts.json", {"format": FORMAT, **content})
        np.save(folder / "mentions.npy", self.mentions)
        columns = pd.DataFrame(self.matrix.astype(int), columns=[c.id for c in self.concepts])
        keys = clips[CLIP_KEY].assign(video=clips["video"].map(as_key))
        write_text(folder / "matrix.csv", keys.join(columns).to_csv(index=False))

    @classmethod
    def load(cls, folder: Path) -> Vocabulary:
        content = read_json(folder / "concepts.json")
        del content["format"]
        concepts = [Concept(**concept) for concept in content.pop("concepts")]
        return cls(concepts, np.load(folder / "mentions.npy"), **content)

"""The JSON file that describes a bundle, and vouches for its graphs."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, Field, ValidationError, model_validator

from vidcodex.errors import InputError
from vidcodex.features.backbone import Precision
from vidcodex.params import Columns, Sampling
from vidcodex.scoring.decision import Floats, ReasonCalibration
from vidcodex.utils.files import file_hash, read_json
from vidcodex.video.dead_feed import DeadFeed

# In 1, every backbone took frames, no reason was withheld, and a curve was a belief that climbs.
FORMAT = 2
MANIFEST = "manifest.json"
BACKBONE, CONCEPTS, CLASSIFIER = GRAPHS = ("backbone.onnx", "concepts.onnx", "classifier.onnx")
MIN_DEAD_CLIPS, MIN_DEAD_SHARE = 3, 0.1  # Of one label's training clips. Fewer are accidents.


class ConceptEntry(BaseModel, validate_by_name=True, serialize_by_alias=True):
    id: str
    name: str
    prior: float = Field(validation_alias="usual", serialization_alias="usual")  # Its mean score.
    rates: list[float]  # The share of each label's explained training clips that hold it.
    leads_to: list[int] = []  # The concepts that come with it, and that people tell of after it.


class Training(BaseModel):
    """What scoring must know of the clips that the model learned from."""

    longest_clip_s: float
    precision: Precision  # Of the backbone. Scoring uses half only if training did.
    dead_feeds: list[DeadFeed] = []  # The kinds that it learned from, and so may give reasons for.


def learned_dead_feeds(kinds: Sequence[DeadFeed | None], labels: Sequence[str]) -> list[DeadFeed]:
    """From each training clip's kind and label, give the kinds that are usual for some label."""
    totals, counts = Counter(labels), Counter(zip(kinds, labels, strict=True))
    least = {label: max(MIN_DEAD_CLIPS, MIN_DEAD_SHARE * total) for label, total in totals.items()}
    return sorted({kind for (kind, label), n in counts.items() if kind and n >= least[label]})


class Manifest(BaseModel):
    format: int = FORMAT
    labels: list[str]
    concepts: list[ConceptEntry]
    calibration: ReasonCalibration | None = None
    sampling: Sampling
    training: Training
    columns: Columns  # Of the training table, so that one like it can be scored.
    graphs: dict[str, str]  # File names and their SHA-256.
    provenance: dict[str, Any]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if len(set(self.labels)) < max(len(self.labels), 1):
            raise ValueError("its labels are not distinct")
        if any(len(concept.rates) != len(self.labels) for concept in self.concepts):
            raise ValueError("its concepts do not fit its labels")
        if self.calibration and len(self.calibration.offsets) != len(self.concepts):
            raise ValueError("its calibration does not fit its concepts")
        return self

    @property
    def prior(self) -> Floats:
        return np.array([concept.prior for concept in self.concepts], np.float32)

    @property
    def rates(self) -> Floats:
        """Give [labels, concepts]."""
        rates = np.array([concept.rates for concept in self.concepts], np.float32)
        return rates.reshape(-1, len(self.labels)).T

    def is_checked(self, concept: int) -> bool:
        """Tell whether its claims have been held against people's words."""
        calibration = self.calibration
        return bool(calibration and calibration.checked and concept not in calibration.unchecked)


def bundle_hash(folder: Path) -> str:
    """Hash a bundle's content. The manifest stands for it all, since it hashes the graphs."""
    return file_hash(folder / MANIFEST)


def read_manifest(folder: Path) -> Manifest:
    """Read the manifest, and check the graphs against it."""
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} is not a bundle: it has no {MANIFEST}.")
    try:
        content = read_json(folder / MANIFEST)
        if content["format"] > FORMAT:
            raise InputError(
                f"The bundle {folder} has format {content['format']}, and this vidcodex reads up "
                f"to {FORMAT}. Upgrade vidcodex."
            )
        manifest = Manifest.model_validate(content)
        for graph in GRAPHS:
            if file_hash(folder / graph) != manifest.graphs[graph]:
                raise ValueError(f"{graph} does not match its hash")
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, (MANIFEST, *first["loc"])))
        raise damaged(folder, f"{where}: {first['msg']}") from error
    except (KeyError, TypeError) as error:
        raise damaged(folder, f"{MANIFEST} lacks its format or a graph's hash") from error
    except (OSError, ValueError) as error:
        raise damaged(folder, str(error)) from error
    return manifest


def damaged(folder: Path, cause: str) -> InputError:
    return InputError(f"The bundle {folder} is damaged: {cause}. Copy or export it again.")

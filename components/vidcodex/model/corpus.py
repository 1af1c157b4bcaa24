"""The clips of a project as a network takes them. Test labels are not among them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vidcodex.data.split import concepts_known, label_names, label_numbers, split_rows
from vidcodex.data.validate import require_splits
from vidcodex.features.shards import FeatureShards
from vidcodex.model.examples import Examples
from vidcodex.model.pca import FeaturePCA, Inputs
from vidcodex.model.visibility import VisibilityProbe
from vidcodex.scoring.decision import Floats

PCA_WEIGHTS = "weights.npz"


@dataclass(frozen=True)
class Corpus:
    clips: pd.DataFrame
    readable: NDArray[np.bool_]
    inputs: Inputs

    def rows(self, split: str) -> NDArray[np.intp]:
        return split_rows(self.clips, split, self.readable)

    def examples(self, split: str, mentions: Floats) -> Examples:
        rows, names = self.rows(split), label_names(self.clips)
        labels = label_numbers(self.clips["label"].iloc[rows], names)
        known = concepts_known(self.clips)[rows]
        return Examples(self.inputs[rows], labels, mentions[rows], known, len(names))

    def probe(self) -> VisibilityProbe:
        usable = self.readable & concepts_known(self.clips)
        return VisibilityProbe(self.inputs, split_rows(self.clips, "train", usable))

    @classmethod
    def load(cls, clips: pd.DataFrame, folder: Path) -> "Corpus":
        """Open what `fit_pca` wrote. Clips are read from the disk only as they are used."""
        names = "readable", "still", "change"
        readable, *inputs = (np.asarray(np.load(folder / f"{n}.npy", mmap_mode="r")) for n in names)
        return cls(clips, readable, Inputs(*inputs))


def fit_pca(clips: pd.DataFrame, features: FeatureShards, folder: Path) -> None:
    """Fit the PCA on the training clips, and store it with its projection of all clips."""
    require_splits(clips[features.readable])
    pca = FeaturePCA.fit(features, split_rows(clips, "train", features.readable))
    folder.mkdir(parents=True, exist_ok=True)
    pca.save(folder / PCA_WEIGHTS)
    for name, array in {"readable": features.readable, **vars(pca.transform(features))}.items():
        np.save(folder / f"{name}.npy", array)

"""The clips of a project as a network takes them. Test labels are not among them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vidcodex.dataset.split import concepts_known, label_names, label_numbers, split_rows
from vidcodex.dataset.sufficiency import require_splits
from vidcodex.model.examples import Examples
from vidcodex.model.reduction import Inputs, Reduction
from vidcodex.model.visibility import VisibilityProbe
from vidcodex.scoring.decision import Floats
from vidcodex.video.shards import FeatureShards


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


def reduce_corpus(clips: pd.DataFrame, features: FeatureShards) -> tuple[Corpus, Reduction]:
    require_splits(clips[features.readable])
    reduction = Reduction(features, split_rows(clips, "train", features.readable))
    return Corpus(clips, features.readable, reduction.reduce(features)), reduction

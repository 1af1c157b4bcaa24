"""Out-of-distribution detection: how far a clip's look is from those of training."""

import warnings

import numpy as np
import torch
from scipy.cluster.vq import kmeans2
from torch import Tensor, nn

from vidcodex.features.shards import FeatureShards
from vidcodex.model.corpus import Corpus
from vidcodex.model.pca import MAX_FITTING_ROWS, VARIANCE_FLOOR
from vidcodex.scoring.decision import Floats

MAX_CENTRES, MIN_CLIPS_A_CENTRE = 64, 4
FAMILIAR_SHARE = 0.99


class Novelty(nn.Module):
    """The distance to the nearest cluster of training clips. It is above 1 for an unfamiliar clip.

    `training` is [clips, width]: each clip's appearance, averaged over its frames.
    """

    mean: Tensor
    deviation: Tensor
    centres: Tensor

    def __init__(self, training: Floats, limit: float = 1.0) -> None:
        super().__init__()
        rng = np.random.default_rng(0)
        rows = training[rng.permutation(len(training))[:MAX_FITTING_ROWS]]
        mean, deviation = rows.mean(axis=0), rows.std(axis=0)
        deviation += VARIANCE_FLOOR * deviation.mean() + 1e-6
        count = int(np.clip(len(rows) // MIN_CLIPS_A_CENTRE, 1, MAX_CENTRES))
        with warnings.catch_warnings(action="ignore"):  # A cluster that is left empty does no harm.
            centres, _ = kmeans2((rows - mean) / deviation, count, minit="points", rng=rng)
        for name, values in {"mean": mean, "deviation": deviation, "centres": centres}.items():
            self.register_buffer(name, torch.tensor(values).float())
        self.limit = limit

    def forward(self, features: Tensor) -> Tensor:
        """From [clips, frames, width or more] to [clips]."""
        look = (features[..., : len(self.mean)].mean(dim=1) - self.mean) / self.deviation
        nearest = (self.centres.square().sum(dim=1) - 2 * look @ self.centres.T).amin(dim=1)
        return (nearest + look.square().sum(dim=1)).clamp(min=0).sqrt() / self.limit


def fit_novelty(corpus: Corpus, features: FeatureShards) -> Novelty:
    """Set the limit by how far validation clips are from those that their fold trains on."""
    distances = []
    for fold in corpus.folds():
        training, held_out = (features.mean_appearance(fold.rows(s)) for s in ("train", "val"))
        distances += Novelty(training)(torch.tensor(held_out)[:, None]).tolist()
    limit = 1.01 * float(np.quantile(distances, FAMILIAR_SHARE, method="higher")) + 1e-3
    return Novelty(features.mean_appearance(corpus.rows("train")), limit)

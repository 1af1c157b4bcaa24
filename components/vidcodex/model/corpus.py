"""A project's clips as a network takes them, and their batches. Test labels are not among them."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from vidcodex.concepts.vocabulary import ConceptMatrix
from vidcodex.data.folds import FOLDS, fold_views
from vidcodex.data.split import (
    can_judge_reasons,
    concepts_known,
    label_names,
    label_numbers,
    split_rows,
)
from vidcodex.data.validate import require_splits
from vidcodex.features.shards import FeatureShards
from vidcodex.features.text_tower import PhraseEmbeddings
from vidcodex.model.pca import FeaturePCA, Inputs
from vidcodex.model.pseudo_labels import pseudo_labels
from vidcodex.model.view_weights import choose_shares
from vidcodex.model.visibility import VisibilityProbe, strength
from vidcodex.params import TrainParams
from vidcodex.scoring.decision import Floats
from vidcodex.utils.files import write_json

PCA_WEIGHTS = "weights.npz"


class Batch(NamedTuple):
    pooled: Tensor
    change: Tensor
    embedding: Tensor
    labels: Tensor  # [clips, labels], one-hot
    concepts: Tensor  # [clips, concepts], the targets; 0 where they are not known
    taught: Tensor  # [clips, concepts], 1 where the target is known

    def mixup(self) -> Batch:
        """Mix each clip with its neighbour, in inputs and targets alike."""
        # A blend with a clip whose concepts are unknown has no true target, so those stay together.
        known = self.taught.sum(dim=1)
        order, share = known.argsort(stable=True), torch.rand_like(known)
        ordered = (tensor[order] for tensor in self)
        return Batch(*(t.lerp(t.roll(1, 0), share.view(-1, *[1] * (t.ndim - 1))) for t in ordered))


@dataclass(frozen=True)
class Examples:
    inputs: Inputs
    labels: NDArray[np.intp]  # [clips]
    mentions: Floats  # [clips, concepts], the share of a clip's explanations that hold each
    known: NDArray[np.bool_]  # [clips], false where nothing is known of the concepts
    label_count: int
    texts: Floats | None = None  # [concepts, dimensions], their phrases by the text tower
    described: NDArray[np.bool_] | bool = False  # [concepts], true where pseudo-labels teach it
    pseudo_labels: NDArray[np.bool_] | bool = False  # [clips, concepts], of held-out clips

    @property
    def taught(self) -> NDArray[np.bool_]:
        """Give [clips, concepts]: where the targets are known."""
        return np.broadcast_to(self.known[:, None] | self.described, self.mentions.shape)

    def label_counts(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Give two [labels, concepts]: the clips that hold each, and those that it is known of."""
        members = np.eye(self.label_count)[self.labels].T
        return members @ (self.taught & (self.mentions > 0)), members @ self.taught

    def targets(self, params: TrainParams) -> Floats:
        targets = strength(self.mentions) if params.targets == "share" else self.mentions > 0
        return targets.astype(np.float32)

    def label_rates(self) -> Floats:
        """Give [labels, concepts]: the share of each label's known clips that hold each."""
        holding, known = self.label_counts()
        return (holding / np.maximum(known, 1)).astype(np.float32)

    def shard(self, rank: int, workers: int) -> Examples:
        """Deal the clips out like cards, label by label."""
        rows = np.sort(np.argsort(self.labels, kind="stable")[rank::workers])
        by_clip = self.inputs[rows], self.labels[rows], self.mentions[rows], self.known[rows]
        return Examples(*by_clip, self.label_count, self.texts, self.described)

    def batch(self, params: TrainParams, device: torch.device) -> Batch:
        rest = np.eye(self.label_count)[self.labels], self.targets(params), self.taught
        tensors = (torch.tensor(array, dtype=torch.float32, device=device) for array in rest)
        return Batch(*self.inputs.tensors(device), *tensors)

    def draw_epoch(self, oversampling: float, rng: np.random.Generator) -> NDArray[np.intp]:
        """Draw as many clips as there are: each once at 0, and each label equally often at 1."""
        order = rng.permutation(len(self.labels))
        ends = (np.bincount(self.labels)[self.labels[order]] ** -float(oversampling)).cumsum()
        marks = (np.arange(len(order)) + rng.random()) * ends[-1] / len(order)
        return rng.permutation(order[np.searchsorted(ends[:-1], marks)])


@dataclass(frozen=True)
class Corpus:
    clips: pd.DataFrame
    readable: NDArray[np.bool_]
    inputs: Inputs
    phrases: PhraseEmbeddings = field(default_factory=PhraseEmbeddings)

    def rows(self, split: str) -> NDArray[np.intp]:
        return split_rows(self.clips, split, self.readable)

    def labels(self, split: str) -> NDArray[np.intp]:
        return label_numbers(self.clips["label"].iloc[self.rows(split)], label_names(self.clips))

    def examples(self, split: str, concepts: ConceptMatrix) -> Examples:
        """Training clips' mentions include their pseudo-labels. The others keep them apart."""
        rows, names, is_training = self.rows(split), label_names(self.clips), split == "train"
        described = {label for own in concepts.describes for label in own}
        known = concepts_known(self.clips)
        if not is_training:
            known = can_judge_reasons(self.clips, described=described)
        mentions, texts = concepts.mentions[rows], self.phrases.of_concepts(concepts.phrases)
        by_clip = self.inputs[rows], self.labels(split), mentions, known[rows]
        found = Examples(*by_clip, len(names), texts)
        if not described or texts is None:
            return found
        describes = np.array([np.isin(names, own) for own in concepts.describes]).T
        seen = np.union1d(self.rows("train"), rows)
        labels = label_numbers(self.clips["label"].iloc[seen], names)
        guessed = pseudo_labels(self.inputs.embedding[seen], labels, texts, describes)
        if is_training:
            # Where only people see a description, an unexplained clip is no evidence against it.
            is_guessed = describes.any(axis=0) & (guessed.any(axis=0) | ~mentions.any(axis=0))
            return replace(found, mentions=mentions.clip(min=guessed), described=is_guessed)
        return replace(found, pseudo_labels=guessed[seen.searchsorted(rows)])

    def folds(self, count: int = FOLDS) -> list[Corpus]:
        """Give it as each fold splits it. With a validation split, that is just as it is."""
        views = fold_views(self.clips, self.readable, count=count)
        return [replace(self, clips=view) for view in views]

    def probe(self) -> VisibilityProbe:
        usable = self.readable & concepts_known(self.clips)
        return VisibilityProbe(self.inputs, split_rows(self.clips, "train", usable))

    @classmethod
    def load(cls, clips: pd.DataFrame, folder: Path, grounding: Path | None = None) -> Corpus:
        """Open what `fit_pca` wrote. Clips are read from the disk only as they are used."""
        names = "readable", "pooled", "change", "embedding"
        readable, *inputs = (np.asarray(np.load(folder / f"{n}.npy", mmap_mode="r")) for n in names)
        phrases = PhraseEmbeddings.load(grounding) if grounding else PhraseEmbeddings()
        return cls(clips, readable, Inputs(*inputs), phrases)


def fit_pca(clips: pd.DataFrame, features: FeatureShards, folder: Path) -> FeaturePCA:
    """Fit the PCA on the training clips, weigh its views, and store it with its projections."""
    require_splits(clips[readable := features.readable])
    pca = FeaturePCA.fit(features, split_rows(clips, "train", readable))
    views = fold_views(clips, readable)
    folds = [(split_rows(v, "train", readable), split_rows(v, "val", readable)) for v in views]
    labels = pd.factorize(clips["label"], sort=True)[0]
    shares = choose_shares(pca.transform(features).pooled, pca.widths, labels, folds)
    pca.weigh(shares)
    write_json(folder / "shares.json", shares)
    pca.save(folder / PCA_WEIGHTS)
    for name, array in {"readable": readable, **vars(pca.transform(features))}.items():
        np.save(folder / f"{name}.npy", array)
    return pca

"""The quick half of discovery: group, prune, name and vectorize (CoDEX steps 4 to 6)."""

import re
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidcodex.concepts.group import UNGROUPED, group
from vidcodex.concepts.phrases import Phrases
from vidcodex.concepts.prune import prune
from vidcodex.dataset.annotations import CLIP_KEY
from vidcodex.errors import InputError
from vidcodex.files import read_json, whole, write_json
from vidcodex.params import ConceptParams
from vidcodex.spreadsheet import as_key

FORMAT = 1
PRONOUNS = frozenset(["it", "he", "she", "they", "this", "that", "which", "there", "him", "them"])


@dataclass(frozen=True)
class Concept:
    id: str
    name: str
    phrases: list[str]  # From training clips, commonest first.
    support: int  # The training clips that hold it.


@dataclass(frozen=True)
class Vocabulary:
    concepts: list[Concept]
    matrix: NDArray[np.bool_]  # [clips, concepts]
    funnel: dict[str, int]  # What is left after each step, as in the paper's Table 2.
    restatements: list[str]
    information_bits: list[float]

    def save(self, folder: Path, clips: pd.DataFrame) -> None:
        """Write concepts.json and matrix.csv."""
        content = {name: value for name, value in asdict(self).items() if name != "matrix"}
        write_json(folder / "concepts.json", {"format": FORMAT, **content})
        columns = pd.DataFrame(self.matrix.astype(int), columns=[c.id for c in self.concepts])
        keys = clips[CLIP_KEY].assign(video=clips["video"].map(as_key))
        with whole(folder / "matrix.csv") as draft:
            keys.join(columns).to_csv(draft, index=False)

    @classmethod
    def load(cls, folder: Path) -> "Vocabulary":
        content = read_json(folder / "concepts.json")
        del content["format"]
        concepts = [Concept(**concept) for concept in content.pop("concepts")]
        ids = [concept.id for concept in concepts]
        matrix = pd.read_csv(folder / "matrix.csv", usecols=ids)[ids].to_numpy(bool)
        return cls(concepts, matrix, **content)


def build_vocabulary(phrases: Phrases, clips: pd.DataFrame, params: ConceptParams) -> Vocabulary:
    """Learn concepts from the training clips, and say which of them every clip holds."""
    training = np.flatnonzero((clips["split"] == "train") & (phrases.presence.sum(axis=1) > 0))
    _, labels = np.unique(clips["label"].to_numpy()[training], return_inverse=True)
    label_counts = phrases.presence[training].T @ np.eye(labels.max() + 1)[labels]
    counts = label_counts.sum(axis=1)

    groups = group(
        phrases,
        label_counts,
        lambda_=params.lambda_,
        alpha=params.alpha,
        threshold=params.threshold,
    )
    presence = _vectorize(phrases.presence, groups)
    support = presence[training].sum(axis=0)
    common = np.flatnonzero(support >= params.min_support)
    pruning = len(common) and prune(
        presence[training][:, common].tocsc(),
        labels,
        gamma=params.gamma,
        limit=params.max_concepts,
        min_support=params.min_support,
    )
    if not pruning or not pruning.kept:
        raise InputError(
            f"No statement recurs in {params.min_support} training clips, so there are no "
            "concepts.\nExplain more clips, or lower concepts.min_support."
        )

    kept = common[pruning.kept]
    concepts: list[Concept] = []
    for number in kept:
        members = np.flatnonzero((groups == number) & (counts > 0))
        uses = {phrases.texts[member]: counts[member] for member in members}
        name = _clearest(uses)
        taken = {*CLIP_KEY, *(concept.id for concept in concepts)}
        commonest_first = sorted(uses, key=lambda text: -uses[text])
        concepts.append(Concept(_slug(name, taken), name, commonest_first, int(support[number])))
    found = int((counts > 0).sum()) + len(phrases.restatements)
    funnel = {"phrases": found, "groups": len(common), "concepts": len(kept)}
    information = [round(float(bits), 4) for bits in pruning.information]
    matrix = presence[:, kept].toarray() > 0
    return Vocabulary(concepts, matrix, funnel, phrases.restatements, information)


def _vectorize(presence: csr_array, groups: NDArray[np.intp]) -> csr_array:
    """A clip holds a group when it holds any of its phrases."""
    members = np.flatnonzero(groups != UNGROUPED)
    shape = (len(groups), groups.max() + 1)
    membership = csr_array((np.ones(len(members)), (members, groups[members])), shape=shape)
    return (presence @ membership > 0).astype(np.float32)


def _clearest(uses: dict[str, float]) -> str:
    """Prefer a common phrase, but one that names its subject: "it" means nothing on its own."""
    return max(
        uses, key=lambda t: (uses[t] * (1 if PRONOUNS.isdisjoint(t.split()) else 0.2), -len(t))
    )


def _slug(name: str, taken: set[str]) -> str:
    slug = base = "-".join(re.findall(r"[^\W_]+", name)) or "concept"
    for number in range(2, len(taken) + 3):
        if slug in taken:
            slug = f"{base}-{number}"
    return slug

"""Train and measure one variant of an ablation."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csc_array
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from vidcodex.concepts.candidates import find_candidates
from vidcodex.concepts.curate import Edits
from vidcodex.concepts.discovery import choose
from vidcodex.concepts.phrases import Phrases
from vidcodex.concepts.shortlist import Visibility
from vidcodex.dataset.split import concepts_known, label_names, label_numbers, split_rows
from vidcodex.errors import NoConceptsError
from vidcodex.evaluation.measures import Measures, measure_labels
from vidcodex.experiments.ablation import Variant
from vidcodex.experiments.corpus import Corpus
from vidcodex.experiments.trial import validate

TEXT_EPOCHS = 40


@dataclass(frozen=True)
class AblationInputs:
    clips: pd.DataFrame
    phrases: Phrases
    edits: Edits
    words: Phrases
    corpora: dict[str, Corpus]  # By backbone.
    visibility: Visibility | None  # By the project's own backbone, so that all share a vocabulary.


def run_variant(variant: Variant, inputs: AblationInputs) -> Measures:
    """Give nothing for a variant that finds no concept, as one without grouping may."""
    try:
        mentions = _mentions(variant, inputs)
    except NoConceptsError:
        return {"concepts": 0}
    if variant.backbone is None:
        measures = _from_text(mentions, inputs.clips, seed=variant.recipe.seed)
    else:
        measures = validate(inputs.corpora[variant.backbone], mentions.toarray(), variant.recipe)
    is_black_box = variant.backbone and variant.recipe.train.bottleneck == "none"
    return measures | {"concepts": None if is_black_box else mentions.shape[1]}


def _mentions(variant: Variant, inputs: AblationInputs) -> csc_array:
    phrases, edits = (inputs.words, Edits()) if variant.words else (inputs.phrases, inputs.edits)
    candidates = find_candidates(phrases, inputs.clips, variant.recipe.concepts, edits)
    if variant.pruned or not len(candidates.eligible):
        kept = choose(candidates, variant.recipe.concepts, inputs.visibility).kept
        return candidates.mentions[:, kept]
    return candidates.mentions[:, candidates.eligible]


def _from_text(mentions: csc_array, clips: pd.DataFrame, *, seed: int) -> Measures:
    matrix, names = (mentions > 0).astype(np.float32).tocsr(), label_names(clips)
    training, validation = (split_rows(clips, s, concepts_known(clips)) for s in ("train", "val"))
    if not len(validation):
        return {}
    labels = [label_numbers(clips["label"].iloc[rows], names) for rows in (training, validation)]
    # Twenty steps an epoch at least, or a small table would not be learned.
    batch_size = int(np.clip(len(training) // 20, 1, 200))
    model = MLPClassifier(
        alpha=0.01, batch_size=batch_size, max_iter=TEXT_EPOCHS, random_state=seed
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(matrix[training], labels[0])
    return measure_labels(model.predict(matrix[validation]), labels[1])

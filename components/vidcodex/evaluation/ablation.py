"""The paper's tables, as variants of a recipe. Each is measured on validation, over three seeds."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csc_array
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from vidcodex.concepts.discovery import Visibility, choose, find_candidates
from vidcodex.concepts.edits import Edits
from vidcodex.concepts.phrases import Phrases
from vidcodex.concepts.vocabulary import ConceptMatrix
from vidcodex.data.folds import FOLDS_TO_COMPARE, fold_views
from vidcodex.data.split import concepts_known, label_names, label_numbers, split_rows
from vidcodex.errors import NoConceptsError
from vidcodex.evaluation.metrics import Metrics, Truth, label_metrics, mean_metrics, model_metrics
from vidcodex.features.text_tower import PhraseEmbeddings
from vidcodex.model.corpus import Corpus
from vidcodex.model.training import train_network
from vidcodex.model.validation import calibrated_decisions
from vidcodex.params import PAPER_MODEL, Recipe

SEEDS = 3
GAMMAS = (0.5, 0.7, 0.8, 0.9, 0.95)
METRICS = ("concepts", "accuracy", "macro_f1", "concept_auc", "shown_precision", "shown_accuracy")
FIGURE = "Figure 4: concepts against performance"

PAPER_MODELS = {
    "Standard": {**PAPER_MODEL, "train.bottleneck": "none"},
    "CB": {**PAPER_MODEL, "train.bottleneck": "plain"},
    "CB + Attn.": PAPER_MODEL,
}
OWN = "this project's model"
NO_GROUPING = {"concepts.threshold": 0.0}
TEXT_EPOCHS = 40


@dataclass(frozen=True)
class Variant:
    recipe: Recipe
    backbone: str | None  # With None, a classifier reads people's concepts, and no video.
    words: bool = False  # Single words stand for phrases.
    pruned: bool = True

    def seeded(self) -> list[Variant]:
        seeds = ((self.recipe.seed + n) % 2**31 for n in range(SEEDS))
        return [replace(self, recipe=self.recipe.updated({"seed": seed})) for seed in seeds]


Plan = dict[str, dict[str, Variant]]  # By table and row.


def plan_tables(recipe: Recipe, backbones: list[str]) -> Plan:
    """The first backbone is the project's own. With none, plan the tables that need no video."""
    own = next(iter(backbones), None)

    def varied(
        settings: Mapping[str, object], backbone: str | None = own, **flags: bool
    ) -> Variant:
        return Variant(recipe.updated(settings), backbone, **flags)

    def models(backbone: str | None) -> dict[str, Variant]:
        return {name: varied(s, backbone) for name, s in {**PAPER_MODELS, OWN: {}}.items()}

    plan: Plan = {
        "Table 4: the steps of discovery": {
            "CoDEX": varied({}),
            "w/o extraction (single words)": varied({}, words=True),
            "w/o grouping": varied(NO_GROUPING),
            "w/o pruning": varied({}, pruned=False),
            "w/o grouping and pruning": varied(NO_GROUPING, pruned=False),
        },
        "Table 5: people's concepts, without video": {"MLP": varied({}, None)},
        FIGURE: {
            f"γ {gamma:g}": varied({"concepts.gamma": gamma})
            for gamma in sorted({*GAMMAS, recipe.concepts.gamma})
        },
    }
    if own:
        plan["Table 3: the models"] = models(own)
        plan["Table 6: the classifier"] = {
            "MLP": varied(PAPER_MODEL),
            "linear": varied({**PAPER_MODEL, "train.classifier": "linear"}),
            OWN: varied({}),
        }
    if len(backbones) > 1:
        plan["Tables 7 and 8: the backbones"] = {
            f"{backbone}, {name}": variant
            for backbone in backbones
            for name, variant in models(backbone).items()
        }
    return dict(sorted(plan.items(), key=lambda item: (item[0] == FIGURE, item[0])))


def variants_to_run(plan: Plan) -> list[Variant]:
    """List each variant and seed once, though several tables may hold it."""
    rows: Iterable[Variant] = (variant for table in plan.values() for variant in table.values())
    return list(dict.fromkeys(seeded for variant in rows for seeded in variant.seeded()))


def tabulate(plan: Plan, results: Mapping[Variant, Metrics]) -> pd.DataFrame:
    """Give the columns table, row, measure, mean and spread, which is the standard deviation."""
    values = pd.DataFrame(
        [
            (table, row, measure, value)
            for table, rows in plan.items()
            for row, variant in rows.items()
            for measure in METRICS
            for seeded in variant.seeded()
            if (value := results[seeded].get(measure)) is not None
        ],
        columns=["table", "row", "measure", "value"],
    )
    by_cell = values.groupby(["table", "row", "measure"], sort=False)["value"]
    return by_cell.agg(mean="mean", spread="std").reset_index()


@dataclass(frozen=True)
class AblationInputs:
    clips: pd.DataFrame
    phrases: Phrases
    edits: Edits
    words: Phrases
    corpora: dict[str, Corpus]  # By backbone. The first is the project's own.
    word_embeddings: PhraseEmbeddings  # By that one.

    @cached_property
    def visibility(self) -> Visibility | None:
        """By the project's own backbone, so that all share a vocabulary."""
        return next((corpus.probe() for corpus in self.corpora.values()), None)

    @cached_property
    def folds(self) -> list[AblationInputs]:
        readable = next((corpus.readable for corpus in self.corpora.values()), True)
        return [
            replace(
                self,
                clips=view,
                corpora={n: replace(c, clips=view) for n, c in self.corpora.items()},
            )
            for view in fold_views(self.clips, readable, count=FOLDS_TO_COMPARE)
        ]


def run_variant(variant: Variant, inputs: AblationInputs) -> Metrics:
    """Give nothing for a variant that finds no concept, as one without grouping may."""
    try:
        found = [_run_fold(variant, fold) for fold in inputs.folds]
    except NoConceptsError:
        return {"concepts": 0}
    return {**mean_metrics(found, [fold.clips["split"].eq("val").sum() for fold in inputs.folds])}


def _run_fold(variant: Variant, fold: AblationInputs) -> Metrics:
    phrases, edits = (fold.words, Edits()) if variant.words else (fold.phrases, fold.edits)
    candidates = find_candidates(phrases, fold.clips, variant.recipe.concepts, edits)
    kept = candidates.eligible.tolist()
    if variant.pruned or not kept:
        kept = choose(candidates, variant.recipe.concepts, fold.visibility).kept
    if variant.backbone is None:
        metrics = _from_text(candidates.mentions[:, kept], fold.clips, seed=variant.recipe.seed)
    else:
        corpus = fold.corpora[variant.backbone]
        corpus = replace(corpus, phrases=fold.word_embeddings) if variant.words else corpus
        metrics = validate(corpus, candidates.for_training(kept, phrases), variant.recipe)
    is_black_box = variant.backbone and variant.recipe.train.bottleneck == "none"
    return metrics | {"concepts": None if is_black_box else len(kept)}


def validate(corpus: Corpus, concepts: ConceptMatrix, recipe: Recipe) -> Metrics:
    """Train a network on these concepts, and give its metrics on validation."""
    training, held = (corpus.examples(split, concepts) for split in ("train", "val"))
    decided = calibrated_decisions(train_network(training, recipe)[0], training, held, recipe)
    return model_metrics(*decided, Truth.of_mentions(held))


def _from_text(mentions: csc_array, clips: pd.DataFrame, *, seed: int) -> Metrics:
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
    return label_metrics(model.predict(matrix[validation]), labels[1])

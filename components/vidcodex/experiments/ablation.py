"""The paper's tables, as variants of a recipe. Each is measured on validation, over three seeds."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import pandas as pd

from vidcodex.evaluation.measures import Measures
from vidcodex.params import PAPER_MODEL, Recipe

SEEDS = 3
GAMMAS = (0.5, 0.7, 0.8, 0.9, 0.95)
MEASURES = ("concepts", "accuracy", "macro_f1", "concept_auc", "shown_precision", "shown_accuracy")
FIGURE = "Figure 4: concepts against performance"

PAPER_MODELS = {
    "Standard": {**PAPER_MODEL, "train.bottleneck": "none"},
    "CB": {**PAPER_MODEL, "train.bottleneck": "plain"},
    "CB + Attn.": PAPER_MODEL,
}
OWN = "this project's model"
NO_GROUPING = {"concepts.threshold": 0.0}


@dataclass(frozen=True)
class Variant:
    recipe: Recipe
    backbone: str | None  # With None, a classifier reads people's concepts, and no video.
    words: bool = False  # Single words stand for phrases.
    pruned: bool = True

    def seeded(self) -> list["Variant"]:
        recipes = (
            self.recipe.updated({"seed": (self.recipe.seed + n) % 2**31}) for n in range(SEEDS)
        )
        return [Variant(recipe, self.backbone, self.words, self.pruned) for recipe in recipes]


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


def tabulate(plan: Plan, results: Mapping[Variant, Measures]) -> pd.DataFrame:
    """Give the columns table, row, measure, mean and spread, which is the standard deviation."""
    values = pd.DataFrame(
        [
            (table, row, measure, value)
            for table, rows in plan.items()
            for row, variant in rows.items()
            for measure in MEASURES
            for seeded in variant.seeded()
            if (value := results[seeded].get(measure)) is not None
        ],
        columns=["table", "row", "measure", "value"],
    )
    by_cell = values.groupby(["table", "row", "measure"], sort=False)["value"]
    return by_cell.agg(mean="mean", spread="std").reset_index()

"""A trial as Ray Tune runs it, in a worker."""

from vidcodex.ops.ray import cluster  # noqa: F401  # Before Ray.

# isort: split
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ray import tune
from scipy.sparse import csc_array

from vidcodex.errors import InputError
from vidcodex.model.network import new_network
from vidcodex.model.training import Checkpoint, fit
from vidcodex.params import Recipe
from vidcodex.search.results import Trial
from vidcodex.search.trial import TrialEvaluator, TrialInputs

if TYPE_CHECKING:
    from vidcodex.ops.ray.train import WorkerGroup

EARLY_SHARE = 1 / 3  # Of the epochs. There, a trial may be stopped.


@dataclass(frozen=True)
class TrialContext:
    recipe: Recipe
    known: list[Trial]  # From the same search, before it was interrupted.
    mentions: csc_array | None  # The vocabulary of all trials, if no parameter of it is searched.
    group: "WorkerGroup | None"


def trainable(values: dict[str, float], context: TrialContext, inputs: TrialInputs) -> None:
    if known := next((trial for trial in context.known if trial.values == values), None):
        _report(known)
        return
    try:
        _try(Trial(number=0, values=values, status="running"), context, inputs)
    except InputError as error:
        _report(Trial(number=0, values=values, status="refused", error=str(error)))


def _try(trial: Trial, context: TrialContext, inputs: TrialInputs) -> None:
    recipe = context.recipe.updated(trial.values)
    mentions = inputs.mentions(recipe.concepts) if context.mentions is None else context.mentions
    evaluator = TrialEvaluator(inputs.corpus, mentions.toarray())
    network = new_network(evaluator.training, recipe)
    so_far: Checkpoint = {}

    def report_early(done: int, total: int) -> None:
        if done == round(EARLY_SHARE * total):
            trial.metrics, trial.losses = evaluator.metrics(network), list(so_far["losses"])
            trial.early_objective = trial.objective
            _report(trial)  # If Tune stops the trial, this does not return.

    if context.group:
        trial.losses = context.group.fit(network, evaluator.training, recipe)
    else:
        trial.losses = fit(
            network, evaluator.training, recipe, on_epoch=report_early, checkpoint=so_far
        )
    trial.metrics, trial.jackknife = evaluator.metrics(network), evaluator.jackknife(network)
    trial.status = "finished"
    _report(trial)


def _report(trial: Trial) -> None:
    tune.report({"objective": trial.objective, "trial": trial.model_dump_json()})

"""A trial as Ray Tune runs it, in a worker."""

from vidcodex.ops.ray import cluster  # noqa: F401  # Before Ray.

# isort: split
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ray import tune

from vidcodex.errors import InputError
from vidcodex.experiments.standings import Trial
from vidcodex.experiments.trial import Exam, TrialInputs
from vidcodex.model.network import new_network
from vidcodex.model.training import Checkpoint, fit
from vidcodex.ops.ray.shelf import Shelf
from vidcodex.params import Recipe

if TYPE_CHECKING:
    from vidcodex.ops.ray.distributed import Team

EARLY_SHARE = 1 / 3  # Of the epochs. There, a trial may be stopped.


@dataclass(frozen=True)
class Setting:
    recipe: Recipe
    known: list[Trial]  # From the same search, before it was interrupted.
    vocabularies: Shelf
    team: "Team | None"


def trainable(values: dict[str, float], setting: Setting, inputs: TrialInputs) -> None:
    if known := next((trial for trial in setting.known if trial.values == values), None):
        _report(known)
        return
    try:
        _try(Trial(number=0, values=values, status="running"), setting, inputs)
    except InputError as error:
        _report(Trial(number=0, values=values, status="refused", error=str(error)))


def _try(trial: Trial, setting: Setting, inputs: TrialInputs) -> None:
    recipe = setting.recipe.updated(trial.values)
    if (mentions := setting.vocabularies.get(key := recipe.concepts.model_dump_json())) is None:
        setting.vocabularies.put(key, mentions := inputs.mentions(recipe.concepts))
    exam = Exam(inputs.corpus, mentions.toarray())
    network = new_network(exam.training, recipe)
    so_far: Checkpoint = {}

    def report_early(done: int, total: int) -> None:
        if done == round(EARLY_SHARE * total):
            trial.metrics, trial.losses = exam.metrics(network), list(so_far["losses"])
            trial.early_objective = trial.objective
            _report(trial)  # If Tune stops the trial, this does not return.

    if setting.team:
        trial.losses = setting.team.fit(network, exam.training, recipe)
    else:
        trial.losses = fit(network, exam.training, recipe, on_epoch=report_early, checkpoint=so_far)
    trial.metrics, trial.jackknife = exam.metrics(network), exam.jackknife(network)
    trial.status = "finished"
    _report(trial)


def _report(trial: Trial) -> None:
    tune.report({"objective": trial.objective, "trial": trial.model_dump_json()})

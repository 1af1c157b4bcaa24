"""Search a recipe's parameters with Ray Tune and Optuna.

Trials run in rounds, and each choice rests on earlier rounds alone. So the same seed gives the same
search, whichever trial ends first, and an interrupted one can be replayed from its finished trials.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from optuna.samplers import TPESampler
from ray import tune
from ray.tune.schedulers import FIFOScheduler
from ray.tune.search import ConcurrencyLimiter
from ray.tune.search.optuna import OptunaSearch

from vidcodex.concepts.vocabulary import ConceptMatrix
from vidcodex.errors import InputError, TransientError
from vidcodex.model.network import Network, new_network
from vidcodex.model.training import Checkpoint, fit
from vidcodex.ops.ray import cluster, internals
from vidcodex.params import Range, Recipe, SearchParams
from vidcodex.search.results import Trial, is_below_median
from vidcodex.search.trial import FoldResult, TrialEvaluator, TrialInputs, pool

if TYPE_CHECKING:
    from vidcodex.ops.ray.train import WorkerGroup

EARLY_SHARE = 1 / 3  # Of the first fold's epochs. There, a trial may be stopped.
RANDOM_TRIALS = 4
UNLIMITED = -1


@dataclass(frozen=True)
class TrialContext:
    recipe: Recipe
    known: list[Trial]  # From the same search, before it was interrupted.
    concepts: list[ConceptMatrix] | None  # By fold, if none of their parameters is searched.
    group: WorkerGroup | None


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
    concepts = inputs.concepts(recipe.concepts) if context.concepts is None else context.concepts
    results: list[FoldResult] = []
    for (fold, _), vocabulary in zip(inputs.folds, concepts, strict=True):
        evaluator = TrialEvaluator(fold, vocabulary, recipe)
        network = new_network(evaluator.training, recipe)
        if context.group:
            losses = context.group.fit(network, evaluator.training, recipe)
        elif results:
            losses = fit(network, evaluator.training, recipe)
        else:
            losses = _fit_and_report_early(trial, network, evaluator, recipe)
        trial.losses = trial.losses if results else losses
        results.append(evaluator.evaluate(network))
    trial.metrics, trial.jackknife = pool(results)
    trial.status = "finished"
    _report(trial)


def _fit_and_report_early(
    trial: Trial, network: Network, evaluator: TrialEvaluator, recipe: Recipe
) -> list[float]:
    so_far: Checkpoint = {}

    def report_early(done: int, total: int) -> None:
        if done == round(EARLY_SHARE * total):
            trial.metrics, _ = pool([evaluator.evaluate(network, with_jackknife=False)])
            trial.losses, trial.early_objective = list(so_far["losses"]), trial.objective
            _report(trial)  # If Tune stops the trial, this does not return.

    return fit(network, evaluator.training, recipe, on_epoch=report_early, checkpoint=so_far)


def _report(trial: Trial) -> None:
    tune.report({"objective": trial.objective, "trial": trial.model_dump_json()})


def search(
    recipe: Recipe,
    params: SearchParams,
    inputs: TrialInputs,
    *,
    known: list[Trial],
    record: Callable[[Trial], None],
) -> list[Trial]:
    """Try `recipe`, and then variants of it. `record` gets each trial that ends by itself."""
    first = {name: recipe.flat()[name] for name in params.space}
    space = {name: _distribution(bounds, first[name]) for name, bounds in params.space.items()}
    regroups = any(name.startswith("concepts.") for name in params.space)
    concepts = None if regroups else inputs.concepts(recipe.concepts)
    with cluster.ray_session() as scratch:
        group, resources, at_once = _place_trials(params, scratch)
        # Tune would suggest a round's trials one by one, and return from Ctrl-C as if it were done.
        cluster.set_for_session(
            {"TUNE_MAX_PENDING_TRIALS_PG": str(at_once), "TUNE_DISABLE_SIGINT_HANDLER": "1"}
        )
        while True:  # Going on without a lost trial could change which wins, so that is replayed.
            sampler = TPESampler(seed=recipe.seed, n_startup_trials=RANDOM_TRIALS)
            searcher = OptunaSearch(points_to_evaluate=[first], sampler=sampler)
            context = TrialContext(recipe, known, concepts, group)
            results = tune.Tuner(
                tune.with_resources(
                    tune.with_parameters(trainable, context=context, inputs=inputs), resources
                ),
                param_space=space,
                tune_config=tune.TuneConfig(
                    metric="objective",
                    mode="max",
                    search_alg=ConcurrencyLimiter(searcher, at_once, batch=True),
                    scheduler=(stopper := _MedianStopper(at_once, record)),
                    num_samples=params.trials or UNLIMITED,
                    time_budget_s=params.minutes and 60 * params.minutes,
                    reuse_actors=True,
                ),
                run_config=tune.RunConfig(
                    storage_path=str(scratch), failure_config=tune.FailureConfig(1), verbose=0
                ),
            ).fit()
            if not stopper.lost_a_trial:
                return [trial for _, trial in sorted((stopper.crashed | stopper.ended).items())]
            if not (progress := [trial for trial in stopper.ended.values() if trial not in known]):
                cause = "".join(f"\n{error}" for error in results.errors[:1])
                raise TransientError(f"A Ray worker was lost, or could not start a trial.{cause}")
            known = known + progress


def _place_trials(params: SearchParams, scratch: Path) -> tuple[Any, dict[str, float], int]:
    """Give each trial's Ray Train workers, if any, its resources, and how many run at once."""
    most = min(cluster.MAX_AT_ONCE, params.trials or cluster.MAX_AT_ONCE)
    if params.workers == 1:
        cluster.require(cpus=1, gpus=min(cluster.gpu_count(), 1), reason="The search")
        at_once = min(cluster.cpu_count(), most)
        resources = {"cpu": 1, "gpu": cluster.gpu_share(at_once)}
        return None, resources, at_once

    from vidcodex.ops.ray.train import WorkerGroup

    group = WorkerGroup.checked(params.workers, "search.workers", scratch)
    at_once = min((cluster.gpu_count() or cluster.cpu_count()) // group.workers, most)
    # A trial that held a CPU could leave its own workers waiting. Tune refuses to give it nothing.
    return group, {"cpu": 0, "memory": 1e6}, at_once


def _distribution(bounds: Range, first: float) -> Any:
    """Widen the range where the parameter's own value, which is the first trial, lies outside."""
    low, high = min(bounds.low, first), max(bounds.high, first)
    return tune.loguniform(low, high) if bounds.log and low > 0 else tune.uniform(low, high)


class _MedianStopper(FIFOScheduler):
    """The median stopping rule, over earlier rounds alone. Tune's own would depend on timing.

    It also records each trial from the driver, so that workers need no MLflow.
    """

    def __init__(self, at_once: int, record: Callable[[Trial], None]) -> None:
        super().__init__()
        self._at_once, self._record = at_once, record
        self._numbers: dict[str, int] = {}
        self.ended: dict[int, Trial] = {}
        self.crashed: dict[int, Trial] = {}  # Tune tries each again, so it may yet end.
        self.lost_a_trial = False

    def on_trial_add(self, tune_controller: Any, trial: Any) -> None:
        if not self._numbers:
            internals.keep_idle_actors(tune_controller, trial, self._at_once)
        self._numbers.setdefault(trial.trial_id, len(self._numbers) + 1)

    def on_trial_result(self, tune_controller: Any, trial: Any, result: dict[str, Any]) -> str:
        reported = Trial.model_validate_json(result["trial"])
        reported.number = self._numbers[trial.trial_id]
        if reported.status == "running":
            before_round = (reported.number - 1) // self._at_once * self._at_once
            if not is_below_median(
                reported, [t for t in self.ended.values() if t.number <= before_round]
            ):
                return self.CONTINUE
            reported.status = "stopped"
        self.ended[reported.number] = reported
        self._record(reported)
        return self.STOP

    def on_trial_error(self, tune_controller: Any, trial: Any) -> None:
        # Idle actors may have died too, and Tune gives up on a trial that it hands to a dead one.
        internals.drop_idle_actors(tune_controller)
        if trial.status == trial.PENDING:  # It was handed to one, and never ran.
            self.lost_a_trial = True
            tune_controller.request_stop_experiment()
        number, error = self._numbers[trial.trial_id], str(trial.get_error())
        self.crashed[number] = Trial(
            number=number, values=trial.config, status="crashed", error=error
        )

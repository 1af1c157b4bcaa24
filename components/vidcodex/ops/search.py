"""Search a recipe's parameters with Ray Tune and Optuna."""

from vidcodex.ops.cluster import gpu_share, ray_session

# isort: split
import logging
import math
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from optuna.samplers import TPESampler
from ray import tune
from ray.tune.experiment import Trial
from ray.tune.search import ConcurrencyLimiter
from ray.tune.search.optuna import OptunaSearch

from vidcodex import progress
from vidcodex.errors import InputError
from vidcodex.experiments.trial import TrialInputs, TrialResult, run_trial
from vidcodex.params import Range, Recipe, SearchParams
from vidcodex.video.workers import core_count

MAX_CONCURRENT_TRIALS = 8
RANDOM_TRIALS = 4

# Called with a trial's number and recipe, and its result or why it failed.
Recorder = Callable[[int, Recipe, TrialResult | str], None]

log = logging.getLogger(__name__)


def search(
    recipe: Recipe, params: SearchParams, inputs: TrialInputs, *, record: Recorder
) -> Recipe:
    """Give the recipe with the best objective. `recipe` is tried first, and stays unless beaten."""
    first = {name: recipe.flat()[name] for name in params.space}
    space = {name: _distribution(bounds, first[name]) for name, bounds in params.space.items()}
    sampler = TPESampler(seed=recipe.seed, n_startup_trials=RANDOM_TRIALS)
    searcher = OptunaSearch(points_to_evaluate=[first], sampler=sampler)
    at_once = min(core_count(), MAX_CONCURRENT_TRIALS, params.trials)
    observer = _Observer(recipe, params.trials, record)
    progress.report("Searching", 0, params.trials)
    with ray_session() as scratch:
        trainable = tune.with_parameters(_trainable, recipe=recipe, inputs=inputs)
        gpus = gpu_share(at_once)
        tune.Tuner(
            tune.with_resources(trainable, {"cpu": 1, "gpu": gpus}),
            param_space=space,
            tune_config=tune.TuneConfig(
                metric="objective",
                mode="max",
                # In whole batches, suggestions do not depend on which trial finishes first.
                search_alg=ConcurrencyLimiter(searcher, at_once, batch=True),
                num_samples=params.trials,
                reuse_actors=True,
            ),
            run_config=tune.RunConfig(storage_path=str(scratch), callbacks=[observer], verbose=0),
        ).fit()
    # The best of several equally good trials leads by about this much, through luck alone.
    standard_error = 0.25 / math.sqrt(len(inputs.corpus.rows("val")))
    return observer.best(margin=standard_error * math.sqrt(2 * math.log(params.trials)))


def _distribution(bounds: Range, first: float) -> Any:
    """Widen the range where the parameter's own value, which is the first trial, lies outside."""
    low, high = min(bounds.low, first), max(bounds.high, first)
    return tune.loguniform(low, high) if bounds.log and low > 0 else tune.uniform(low, high)


def _trainable(config: dict[str, float], recipe: Recipe, inputs: TrialInputs) -> dict[str, Any]:
    try:
        result = run_trial(recipe.updated(config), inputs)
    except InputError as error:
        return {"objective": 0.0, "outcome": str(error)}
    return {"objective": result.metrics["objective"], "outcome": asdict(result)}


class _Observer(tune.Callback):
    """Records each trial as it ends, from the driver, so that workers need not load MLflow."""

    def __init__(self, recipe: Recipe, total: int, record: Recorder) -> None:
        self._recipe, self._total, self._record = recipe, total, record
        self._ended: dict[int, tuple[Recipe, TrialResult | str]] = {}

    def on_trial_complete(
        self, iteration: int, trials: list[Trial], trial: Trial, **_: Any
    ) -> None:
        outcome = trial.last_result["outcome"]
        self._end(trials, trial, outcome if isinstance(outcome, str) else TrialResult(**outcome))

    def on_trial_error(self, iteration: int, trials: list[Trial], trial: Trial, **_: Any) -> None:
        self._end(trials, trial, str(trial.get_error()))

    def best(self, *, margin: float) -> Recipe:
        ended = [self._ended[number] for number in sorted(self._ended)]
        scored = [
            (recipe, outcome.metrics["objective"] + margin * (recipe == self._recipe))
            for recipe, outcome in ended
            if isinstance(outcome, TrialResult)
        ]
        if len(ended) < self._total:
            raise KeyboardInterrupt  # Tune catches the signal, and returns as if it had finished.
        if not scored:
            raise InputError(f"Every trial failed. The first said:\n{ended[0][1]}")
        if failed := len(ended) - len(scored):
            log.warning("%d of %d trials failed. Their MLflow runs say why.", failed, len(ended))
        return max(scored, key=lambda pair: pair[1])[0]

    def _end(self, trials: list[Trial], trial: Trial, outcome: TrialResult | str) -> None:
        number, recipe = trials.index(trial) + 1, self._recipe.updated(trial.config)
        self._ended[number] = recipe, outcome
        self._record(number, recipe, outcome)
        progress.report("Searching", len(self._ended), self._total)

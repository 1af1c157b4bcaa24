"""The one MLflow run of a retraining. The search opens it, and registration completes it."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from vidcodex.ops.mlflow.tracking import Tracker
from vidcodex.search.results import Trial

AWAITS = "awaits_registration"  # A tag that holds the search's key.
SYMBOLS = {"concepts.lambda": "λ", "concepts.alpha": "α", "concepts.gamma": "γ", "train.beta": "β"}


class RetrainingRun:
    def __init__(self, tracker: Tracker, run_id: str) -> None:
        self._tracker, self.id = tracker, run_id
        ended = (run for run in tracker.children(run_id) if "ending" in run.data.tags)
        self._recorded = {int(run.data.tags["trial"]) for run in ended}

    @property
    def trial_count(self) -> int:
        return len(self._recorded)

    def add_trials(self, trials: Iterable[Trial]) -> None:
        """Nest those that are not here yet. Each has only the parameters that tell it apart."""
        for trial in trials:
            if trial.number in self._recorded:
                continue
            values = (f"{SYMBOLS.get(name, name)} {v:.3g}" for name, v in trial.values.items())
            name = f"trial {trial.number:02}: {', '.join(values)}"
            with self._tracker.run(name, parent=self.id) as run:
                tags = {"trial": str(trial.number), "ending": trial.status}
                self._tracker.log(
                    run, params=trial.values, metrics=trial.metrics, tags=tags, losses=trial.losses
                )
                if trial.error:
                    self._tracker.fail(run, trial.error)
            self._recorded.add(trial.number)

    def close(self, name: str) -> None:
        self._tracker.client.update_run(self.id, name=name)
        self._tracker.client.delete_tag(self.id, AWAITS)


@contextmanager
def retraining_run(
    tracker: Tracker, key: str, params: Mapping[str, object] = {}
) -> Iterator[RetrainingRun]:
    """Go on with the run that the search `key` began, even one that was killed, or start one."""
    begun = (
        run.info.run_id
        for run in tracker.client.search_runs([tracker.experiment()], f"tags.{AWAITS} = '{key}'")
        # MLflow never changes a parameter that it has been given.
        if all(run.data.params.get(name, str(v)) == str(v) for name, v in params.items())
    )
    with tracker.run("retraining", resume=next(begun, None)) as run_id:
        tracker.log(run_id, params=params, tags={AWAITS: key})
        yield RetrainingRun(tracker, run_id)

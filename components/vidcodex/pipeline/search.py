"""Choose the recipe. Later stages read it from here alone, even when there are no trials."""

import logging
import time
from dataclasses import replace

import pandas as pd

from vidcodex.concepts.curation import read_curation
from vidcodex.concepts.edits import resolve
from vidcodex.concepts.phrases import Phrases
from vidcodex.data.folds import FOLDS_TO_COMPARE
from vidcodex.data.split import has_few_explanations
from vidcodex.errors import InputError, ray_failure
from vidcodex.model.corpus import Corpus
from vidcodex.ops.mlflow.tracking import Tracker, retraining_run
from vidcodex.ops.ray import tune
from vidcodex.params import Params
from vidcodex.pipeline.layout import Layout
from vidcodex.search.results import SearchResults, Trial, select_winner
from vidcodex.search.trial import TrialInputs
from vidcodex.utils import progress
from vidcodex.utils.files import file_hash, read_json, value_hash, write_json

log = logging.getLogger(__name__)


def search(layout: Layout, params: Params) -> None:
    params = params.fixing(read_json(layout.fixed))
    results, recipe = SearchResults(key=_key(layout, params)), params.recipe
    is_wanted = params.search.trials != 0 and params.search.space
    # The search tunes discovery. By accuracy alone, it would choose the model that leaks most.
    if is_wanted and has_few_explanations(pd.read_parquet(layout.clips)):
        results.conclusion = "There was no search: too few clips are explained to compare trials."
        log.info("%s", results.conclusion)
    elif is_wanted:
        results = _search(layout, params, results.key)
        log.info("%s", results.conclusion)
        recipe = recipe.updated(results.winning_values)
    write_json(layout.search_results, results.model_dump())
    write_json(layout.recipe, recipe.model_dump(mode="json"))
    layout.journal.unlink(missing_ok=True)


def _key(layout: Layout, params: Params) -> str:
    """Hash what a trial's result depends on. The budget is not among it."""
    files = [layout.clips, *sorted(layout.phrases.iterdir()), *sorted(layout.pca.iterdir())]
    code = read_json(layout.versions)["search"]
    settings = params.recipe.flat(), params.search.model_dump(exclude={"trials", "minutes"})
    return value_hash(*map(file_hash, [*files, layout.grounding, layout.curation]), code, settings)


def read_trial_inputs(layout: Layout) -> TrialInputs:
    clips = pd.read_parquet(layout.clips)
    corpus = Corpus.load(clips, layout.pca, layout.grounding)
    phrases, edits = resolve(read_curation(layout.curation), Phrases.load(layout.phrases), clips)
    phrases = replace(phrases, wordings=[])  # Only `resolve` needs those.
    folds = corpus.folds(FOLDS_TO_COMPARE)
    return TrialInputs([(fold, fold.probe()) for fold in folds], phrases, edits)


def _search(layout: Layout, params: Params, key: str) -> SearchResults:
    inputs = read_trial_inputs(layout)
    journal, started = _read_journal(layout, key), time.monotonic()
    known = list(journal.trials)
    if known:
        log.info("Taking up %d trials that have already ended", len(known))
    with retraining_run(Tracker(layout.root, params.registry.name), key) as parent:

        def record(trial: Trial) -> None:
            if trial not in journal.trials:
                journal.trials.append(trial)
                write_json(layout.journal, journal.model_dump(), indent=None)
            parent.add_trials([trial])
            if params.search.trials:
                progress.report("Searching", len(parent.recorded), params.search.trials)
            elif seconds := round(60 * (params.search.minutes or 0)):
                progress.report("Searching", round(time.monotonic() - started), seconds)

        trials = tune.search(params.recipe, params.search, inputs, known=known, record=record)
        parent.add_trials(trials)
        _report_failures(trials)
    return select_winner(key, trials)


def _read_journal(layout: Layout, key: str) -> SearchResults:
    """Give the trials that this very search had finished when it was interrupted."""
    if layout.journal.exists() and (saved := read_json(layout.journal))["key"] == key:
        return SearchResults.model_validate(saved)
    return SearchResults(key=key)


def _report_failures(trials: list[Trial]) -> None:
    failed = [trial for trial in trials if trial.error]
    if failed and len(failed) == len(trials):
        kind = InputError if failed[0].status == "refused" else ray_failure
        raise kind(f"Every trial failed. The first said:\n{failed[0].error}")
    if failed:
        log.warning("%d of %d trials failed. Their MLflow runs say why.", len(failed), len(trials))

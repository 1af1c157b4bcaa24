import os
import signal
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csc_array

from toys import RECIPE, stills_of
from vidcodex.model.corpus import Corpus
from vidcodex.params import SearchParams
from vidcodex.search.results import Trial
from vidcodex.utils.parallel import core_count

pytestmark = pytest.mark.slow


def test_known_trials_are_not_redone_laggards_stop_and_faults_and_lost_workers_are_retried(
    tmp_path,
):
    from vidcodex.ops.ray.cluster import MAX_AT_ONCE
    from vidcodex.ops.ray.tune import search

    held = np.eye(4, dtype=np.float32)[np.arange(80) % 4]
    splits = np.where(np.arange(80) < 60, "train", "val")
    clips = pd.DataFrame({"label": list("ab" * 40), "split": splits, "explained": True})
    toys = Corpus(clips.assign(group=clips.index), np.ones(80, bool), stills_of(held))
    made = tmp_path / "vocabularies"

    class Inputs:
        @property
        def corpus(self):
            (tmp_path / f"{os.getpid()}.worker").touch()
            with suppress(FileExistsError):
                (tmp_path / "failed").touch(exist_ok=False)
                raise OSError("a passing fault")
            return toys

        def mentions(self, params):
            with made.open("a") as file:
                file.write("x")
            return csc_array(held)

    unbeatable = {"metrics": {"objective": 2.0}, "early_objective": 2.0}
    known = Trial(number=1, values={"train.beta": 1.0}, status="finished", **unbeatable)
    at_once, recorded, workers = min(max(core_count(), 2), MAX_AT_ONCE), [], []
    params = SearchParams(trials=at_once + 2, space={"train.beta": {"low": 0.5, "high": 4}})

    def record(trial):
        if trial not in recorded:
            recorded.append(trial)
            if len(recorded) == at_once:  # The next round is handed to workers that are gone.
                workers.extend(tmp_path.glob("*.worker"))
                for worker in workers:
                    with suppress(ProcessLookupError):
                        os.kill(int(worker.stem), signal.SIGKILL)

    trials = search(RECIPE, params, Inputs(), known=[known], record=record)

    assert trials[0] == known
    assert sorted(recorded, key=lambda trial: trial.number) == trials
    assert [trial.number for trial in trials] == list(range(1, at_once + 3))
    assert {(trial.status, len(trial.losses)) for trial in trials[1:at_once]} == {("finished", 400)}
    assert (made.read_text(), (tmp_path / "failed").exists()) == ("x", True)  # One vocabulary.
    assert len(workers) <= at_once + 1  # One may replace the faulty one.
    if at_once == 2:  # With more, the median is an ordinary trial's.
        assert {(trial.status, len(trial.losses)) for trial in trials[2:]} == {("stopped", 133)}

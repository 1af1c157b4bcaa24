import os
import signal
import sys
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from helpers import command
from toys import RECIPE, stills_of
from vidcodex.concepts.vocabulary import ConceptMatrix
from vidcodex.model.corpus import Corpus
from vidcodex.params import SearchParams
from vidcodex.search.results import Trial
from vidcodex.utils.cuda import cuda_obstacle
from vidcodex.utils.parallel import core_count

pytestmark = pytest.mark.slow

USERS_OWN = {"RAY_AUTH_TOKEN": "ab" * 32, "NCCL_SOCKET_IFNAME": "=lo"}


def test_importing_our_ray_module_changes_no_variable():
    program = """
import os, vidcodex, ray
before = dict(os.environ)
import vidcodex.ops.ray.cluster
print(*dict(os.environ.items() ^ before.items()))
"""
    assert command(sys.executable, "-c", program, env=USERS_OWN).stdout == "\n"


def test_known_trials_are_not_redone_laggards_stop_and_faults_and_lost_workers_are_retried(
    tmp_path, monkeypatch
):
    import ray

    from vidcodex.ops.ray.cluster import MAX_AT_ONCE, gpu_count
    from vidcodex.ops.ray.tune import search

    monkeypatch.setenv("RAY_OVERRIDE_RESOURCES", '{"GPU": 1}')  # As Ray counts a Mac's, or AMD's.
    for name, value in USERS_OWN.items():
        monkeypatch.setenv(name, value)
    during = {}

    held = np.eye(4, dtype=np.float32)[np.arange(80) % 4]
    splits = np.where(np.arange(80) < 60, "train", "val")
    clips = pd.DataFrame({"label": list("ab" * 40), "split": splits, "explained": True})
    toys = Corpus(clips.assign(unit=clips.index), np.ones(80, bool), stills_of(held))
    made = tmp_path / "vocabularies"

    class Inputs:
        @property
        def folds(self):
            (tmp_path / f"{os.getpid()}.worker").touch()
            with suppress(FileExistsError):
                (tmp_path / "failed").touch(exist_ok=False)
                raise OSError("a passing fault")
            return [(toys, None)]

        def concepts(self, params):
            with made.open("a") as file:
                file.write("x")
            return [ConceptMatrix(held, [[]] * 4)]

    unbeatable = {"metrics": {"objective": 2.0}, "early_objective": 2.0}
    known = Trial(number=1, values={"train.beta": 1.0}, status="finished", **unbeatable)
    at_once, recorded, workers = min(max(core_count(), 2), MAX_AT_ONCE), [], []
    params = SearchParams(trials=at_once + 2, space={"train.beta": {"low": 0.5, "high": 4}})

    def record(trial):
        during.update(os.environ, gpus=gpu_count(), nodes=ray.nodes())
        if trial not in recorded:
            recorded.append(trial)
            if len(recorded) == at_once:  # The next round is handed to workers that are gone.
                workers.extend(tmp_path.glob("*.worker"))
                for worker in workers:
                    with suppress(ProcessLookupError):
                        os.kill(int(worker.stem), signal.SIGKILL)

    trials = search(RECIPE, params, Inputs(), known=[known], record=record)

    assert during["gpus"] == (0 if cuda_obstacle("torch") else 1)
    assert during.items() >= {**USERS_OWN, "RAY_AUTH_MODE": "token"}.items()
    assert [node["NodeManagerAddress"] for node in during["nodes"]] == ["127.0.0.1"]
    assert not {"RAY_AUTH_MODE", "GLOO_SOCKET_IFNAME", "TUNE_MAX_PENDING_TRIALS_PG"} & {*os.environ}
    assert trials[0] == known
    assert sorted(recorded, key=lambda trial: trial.number) == trials
    assert [trial.number for trial in trials] == list(range(1, at_once + 3))
    assert {(trial.status, len(trial.losses)) for trial in trials[1:at_once]} == {("finished", 400)}
    assert (made.read_text(), (tmp_path / "failed").exists()) == ("x", True)  # One vocabulary.
    assert len(workers) <= at_once + 1  # One may replace the faulty one.
    if at_once == 2:  # With more, the median is an ordinary trial's.
        assert {(trial.status, len(trial.losses)) for trial in trials[2:]} == {("stopped", 133)}

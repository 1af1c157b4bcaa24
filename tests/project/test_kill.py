import psutil
import pytest

import vidcodex
from helpers import command, finish, processes_in, start, wait_for
from projects import forks_of, roles, set_params

pytestmark = pytest.mark.slow


def test_a_killed_run_leaves_no_process_and_whoever_comes_next_has_the_project_alone(tiny):
    champion = vidcodex.load_model(project=tiny).hash
    set_params(tiny, {"search.trials": 0, "train.beta": 2})
    with (tiny / "data/annotations.csv").open("a") as table:
        table.write("new/ball.mp4,ball,the pitch sailed over the catcher\n")
    run = start("vidcodex", "run", cwd=tiny)
    wait_for(lambda: forks_of(tiny, "phrases")[1:])
    run.kill()
    finish(run)
    wait_for(lambda: not processes_in(tiny), 10)
    assert vidcodex.load_model(project=tiny).hash == champion

    repro = start("dvc", "repro", "phrases", cwd=tiny)
    stage = wait_for(
        lambda: [p for p in processes_in(tiny) if p.info["cmdline"][-2:] == ["stage", "phrases"]]
    )
    stage[0].suspend()  # So that it is still under way, however long the second run takes.
    second = finish(start("vidcodex", "run", cwd=tiny))
    stage[0].resume()
    assert finish(repro).returncode == 0
    assert (second.returncode, "Another run is under way" in second.stderr) == (2, True)

    assert "phrases   unchanged" in command("vidcodex", "run", cwd=tiny).stderr
    assert roles(tiny) == {2: "champion", 1: ""}
    assert not any(map(psutil.pid_exists, forks_of(tiny, "phrases")[1:]))

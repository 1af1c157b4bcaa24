import json
import os
import sys

import pytest

from factory import factory_rows
from helpers import command, write_table
from vidcodex.api import demo_project


def test_check_prints_json_on_stdout(tmp_path):
    table = write_table(tmp_path / "t.csv", [*factory_rows(10), ("x.mp4", "", "no label")])
    found = json.loads(command("vidcodex", "check", table, "--text-only", "--json").stdout)
    splits = found.pop("splits")
    assert [clip.pop("video") for clip in splits] == [f"{n:03}.mp4" for n in range(10)]
    assert splits.count({"clip_start_s": None, "clip_end_s": None, "split": "test"}) == 2
    assert splits.count({"clip_start_s": None, "clip_end_s": None, "split": "train"}) == 8
    assert found == {
        "rows": 11,
        "clips": 10,
        "labels": {"faulty": 5, "good": 5},
        "dropped": [{"row": 12, "reason": "it has no label"}],
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run"], "is not a vidcodex project"),
        (["check", "absent.csv"], "absent.csv"),
        (["init", "new", "--annotations", "absent.csv"], "absent.csv"),
        (["demo", "--preset", "best"], "default, fast, accurate, paper"),
        (["score", ".", "--out", "scores.txt"], ".jsonl, .csv, .parquet"),
        (["explain", "a.mp4", "--model", "."], "is not a bundle"),
        (["demo", "my%20model"], "cannot hold '%20'"),
        (["stage", "bake"], "Choose from: prepare"),
    ],
)
def test_bad_usage_exits_2_with_its_cause_and_makes_nothing(tmp_path, arguments, message):
    done = command("vidcodex", *arguments, cwd=tmp_path, status=2)
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert not os.listdir(tmp_path)  # noqa: PTH208


def test_a_scoring_only_install_says_so_when_asked_to_train(tmp_path):
    project = demo_project(tmp_path)
    program = "import sys; sys.modules['dvc'] = None; from vidcodex.cli.main import main; main()"
    done = command(sys.executable, "-c", program, "run", cwd=project.folder, status=2)
    assert "can only score" in done.stderr


def test_the_command_line_and_scoring_load_no_heavy_library():
    program = (
        "import sys, vidcodex.cli.main, vidcodex.api, vidcodex.scoring.bundle, "
        "vidcodex.data.validate; print(*sys.modules)"
    )
    loaded = set(command(sys.executable, "-c", program).stdout.split())
    assert not loaded & {"torch", "spacy", "ray", "prefect", "mlflow", "sklearn"}


def test_the_python_api_starts_without_pandas():
    program = "import sys, vidcodex.api; print(*sys.modules)"
    assert "pandas" not in command(sys.executable, "-c", program).stdout.split()

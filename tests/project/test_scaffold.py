import subprocess

import pandas as pd
import pytest

import vidcodex
from factory import factory_rows
from helpers import REPOSITORY, write_table
from vidcodex.api import demo_project


@pytest.fixture
def table(tmp_path):
    return write_table(tmp_path / "t.csv", factory_rows(10))


def test_init_writes_the_settings_and_keeps_their_comments(tmp_path, table):
    settings = {"train.beta": 2, "data.ignore_labels": ["007", "no"]}
    project = vidcodex.init(tmp_path / "line 4", annotations=table, params=settings)
    params = project.params
    assert (params.train.beta, params.data.ignore_labels) == (2, ["007", "no"])
    assert "train.beta" not in params.search.space
    assert params.data.annotations == "../t.csv"
    assert project.champion == "models:/line-4@champion"
    assert "# β: the weight" in project.layout.params.read_text()
    assert (project.folder / "dvc.yaml").read_text() == (REPOSITORY / "dvc.yaml").read_text()
    with pytest.raises(vidcodex.InputError, match="a project for other data"):
        demo_project(project.folder)


def test_in_a_git_repository_dvc_uses_git_and_data_inside_moves_with_the_project(tmp_path, table):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    assert vidcodex.init(tmp_path, annotations=table).params.data.annotations == "t.csv"
    assert "no_scm" not in (tmp_path / ".dvc" / "config").read_text()


@pytest.mark.parametrize(
    "name", ["params.yaml", "flows/score.py", "splits.csv", "build/mine", "reports/report.html"]
)
def test_init_never_overwrites(tmp_path, table, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(vidcodex.InputError, match="already holds"):
        vidcodex.init(tmp_path, annotations=table)
    assert sorted(tmp_path.rglob("*")) == before


def test_a_projects_splits_are_no_table_of_the_folder_that_holds_both(tmp_path, table):
    project = vidcodex.init(tmp_path, annotations=tmp_path)
    before = project.check(text_only=True).to_dict()
    project.layout.splits.write_text("video,split,content\n")
    assert project.check(text_only=True).to_dict() == before


def test_a_second_run_is_told_to_wait(tmp_path):
    project = demo_project(tmp_path)
    with project.retraining(), pytest.raises(vidcodex.InputError, match="Another run"):
        vidcodex.Project(tmp_path).retraining().__enter__()


def test_init_leaves_the_table_and_videos_as_they_are_and_saves_a_data_frame(tmp_path):
    (videos := tmp_path / "videos").mkdir()
    (videos / "007.mp4").write_text("mine")
    frame = pd.DataFrame({"video": ["007", "8", "9"], "label": "NA", "why": ["a, b", None, "c\rd"]})
    params = {"data.columns.explanation": "why"}
    project = vidcodex.init(tmp_path / "p", annotations=frame, videos=videos, params=params)
    assert project.params.data.videos == "../videos"
    assert not list(project.folder.rglob("*.mp4"))
    expected = vidcodex.check(frame, text_only=True, params=params)
    assert repr(project.check(text_only=True)) == repr(expected)

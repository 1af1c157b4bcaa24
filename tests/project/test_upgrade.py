"""Upgrades of the files alone. test_released.py takes a trained project through one."""

import shutil

import pytest

import vidcodex
from helpers import command
from vidcodex.api import demo_project
from vidcodex.project import upgrade
from vidcodex.utils.files import read_json, write_json


@pytest.fixture
def project(tmp_path):
    return demo_project(tmp_path / "line-4", params={"train.beta": 2})


@pytest.fixture
def next_release(project, tmp_path, monkeypatch):
    """It has added a line to each of the files that it writes."""
    template = shutil.copytree(upgrade.TEMPLATE, tmp_path / "template")
    for name in upgrade.MANAGED[1:]:
        (template / name).write_text((template / name).read_text() + "# New.\n")
    monkeypatch.setattr(upgrade, "TEMPLATE", template)
    monkeypatch.setattr(upgrade, "__version__", "9.0")


def as_a_run_does(project):
    return upgrade.upgrade(project.layout, "line-4", replace_edited=False)


def texts(project):
    return {path: path.read_bytes() for path in project.folder.rglob("*.*") if path.is_file()}


def test_a_new_project_records_its_release_and_needs_nothing(project):
    assert read_json(project.layout.stamp)["release"] == vidcodex.__version__
    before = texts(project)
    assert as_a_run_does(project) == []
    assert texts(project) == before


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_unedited_files_follow_a_release_and_values_stay(project, next_release, newline):
    for path in (project.folder / name for name in upgrade.MANAGED):
        path.write_text(path.read_text(), newline=newline)  # As git may check them out.
    params = project.layout.params.read_bytes()
    updates = as_a_run_does(project)
    assert [(u.name, u.backup) for u in updates] == [(name, None) for name in upgrade.MANAGED[1:]]
    assert (project.folder / "prefect.yaml").read_text().count('- name: "line-4"') == 2
    assert (project.folder / "MLproject").read_text().endswith("# New.\n")
    assert project.layout.params.read_bytes() == params
    assert read_json(project.layout.stamp)["release"] == "9.0"


def test_an_edited_file_waits_for_the_command_which_keeps_a_copy(project, next_release, caplog):
    flow = project.folder / "flows/retrain.py"
    flow.write_text(mine := flow.read_text() + "# Mine.\n")
    as_a_run_does(project)
    assert as_a_run_does(project) == []
    assert flow.read_text() == mine
    assert caplog.text.count("flows/retrain.py has your edits") == 1

    (update,) = project.upgrade()
    assert update.diff.endswith("-# Mine.\n+# New.")
    assert update.backup.read_text() == mine
    assert flow.read_text().endswith("# New.\n")
    assert project.upgrade() == []


def test_edits_to_a_file_that_the_release_has_not_changed_stay(project):
    for name in ("prefect.yaml", "dvc.yaml"):
        (project.folder / name).write_text((project.folder / name).read_text() + "# Mine.\n")
    assert project.upgrade() == []
    assert (project.folder / "prefect.yaml").read_text().endswith("# Mine.\n")


@pytest.mark.slow
@pytest.mark.parametrize("mine", ["stages: {prepare: {cmd: vidcodex stage prepare}}", "stages: ["])
def test_an_edited_pipeline_of_another_release_stops_with_what_to_type(project, mine):
    project.layout.dvc_yaml.write_text(mine)
    for arguments in (["run"], ["stage", "train"]):
        done = command("vidcodex", *arguments, cwd=project.folder, status=2)
        assert "vidcodex upgrade" in done.stderr
    assert project.layout.dvc_yaml.read_text() == mine

    shown = command("vidcodex", "upgrade", cwd=project.folder).stdout
    (copy,) = project.folder.glob("dvc.yaml.*.bak")
    assert f"\n-{mine.strip()}\n" in shown
    assert (copy.name in shown, copy.read_text()) == (True, mine)


def test_a_project_of_a_later_release_is_left_alone(project):
    write_json(project.layout.stamp, {"release": "0.10.0", "files": {}})
    with pytest.raises(vidcodex.InputError, match=r"a project of vidcodex 0\.10\.0"):
        project.upgrade()
    project.layout.stamp.write_text("<<<<<<< HEAD")
    with pytest.raises(vidcodex.InputError, match=r"vidcodex\.json is damaged"):
        project.upgrade()

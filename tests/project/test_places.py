"""A project and its data, as the guide lays them out, after a copy or a move of either or both."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest

import vidcodex
from factory import factory_rows
from helpers import write_table, write_video
from projects import set_params
from vidcodex import InputError, Project
from vidcodex.pipeline.prepare import prepare

pytestmark = pytest.mark.slow


@pytest.fixture
def study(tmp_path):
    (folder := tmp_path / "study").mkdir()
    (folder / "clips").mkdir()
    write_table(folder / "annotations.csv", [(f"clips/{v}", *row) for v, *row in factory_rows(60)])
    vidcodex.init(folder / "my-model", annotations=folder / "annotations.csv")
    return folder


def as_released(study):
    set_params(study / "my-model", {"data.annotations": str(study / "annotations.csv")})
    shutil.rmtree(study / "my-model/.vidcodex")


def copy(folder, to):
    return shutil.copytree(folder, to, symlinks=True)


def table_of(folder):
    project = Project(folder)
    return project.layout.table(project.params.data).resolve()


def videos_of(folder):
    project = Project(folder)
    return project.layout.videos(project.params.data).resolve()


@pytest.mark.parametrize("carry", [copy, shutil.move])
def test_a_folder_that_is_copied_or_moved_whole_reads_its_own_data(study, tmp_path, carry, caplog):
    params = (study / "my-model/params.yaml").read_text()
    carry(study, second := tmp_path / "second")
    assert (table_of(second / "my-model"), caplog.text) == (second / "annotations.csv", "")
    assert videos_of(second / "my-model") == second
    alone = (second / "my-model").rename(tmp_path / "alone")
    assert table_of(alone) == second / "annotations.csv"
    assert (alone / "params.yaml").read_text() == params


@pytest.mark.parametrize("is_released", [False, True])
@pytest.mark.parametrize("carry", [copy, shutil.move])
def test_a_project_that_goes_alone_keeps_its_data(study, tmp_path, carry, is_released):
    if is_released:
        as_released(study)
    carry(study / "my-model", alone := tmp_path / "alone")
    assert (table_of(alone), videos_of(alone)) == (study / "annotations.csv", study)


def test_videos_in_the_folder_around_a_project_are_told_from_any_other_such_folder(study, tmp_path):
    table = pd.read_csv(study / "annotations.csv")
    vidcodex.init(study / "notebook", annotations=table, videos=study)
    second = copy(study, tmp_path / "second")
    assert videos_of(second / "notebook") == second
    assert videos_of((study / "notebook").rename(tmp_path / "alone")) == study


@pytest.mark.parametrize("choice", [0, 1])
@pytest.mark.parametrize("case", ["released", "released and used", "moved to other data"])
def test_where_either_table_could_be_meant_the_user_chooses(study, tmp_path, case, choice):
    if case != "moved to other data":
        as_released(study)
    if case == "released and used":
        assert table_of(study / "my-model") == study / "annotations.csv"
    second = copy(study, tmp_path / "second")
    if case != "released":
        shutil.rmtree(study / "my-model")
    with pytest.raises(InputError, match="moved or copied") as refusal:
        Project(second / "my-model").check(text_only=True)
    values = re.findall(r" to (\S+)$", str(refusal.value), re.MULTILINE)
    set_params(second / "my-model", {"data.annotations": values[choice]})
    assert table_of(second / "my-model") == (second, study)[choice] / "annotations.csv"


def test_a_released_folder_that_was_moved_whole_says_what_to_set(study, tmp_path):
    as_released(study)
    with pytest.raises(InputError, match=r"in params\.yaml to \.\./annotations\.csv$"):
        table_of(study.rename(tmp_path / "second") / "my-model")


def test_an_absolute_path_stands_beside_a_table_that_only_shares_its_name(study, tmp_path, caplog):
    (tmp_path / "share").mkdir()
    shared = shutil.copy(study / "annotations.csv", tmp_path / "share")
    set_params(study / "my-model", {"data.annotations": shared})
    assert {str(table_of(study / "my-model")) for _ in range(2)} == {shared}
    assert caplog.text.count(f"does not read {study / 'annotations.csv'}") == 1


def test_the_links_that_dvc_watches_lead_to_the_copys_data(study, tmp_path):
    for seed, (name, *_) in enumerate(factory_rows(60)):
        noise = np.random.default_rng(seed).integers(256, size=(2, 32, 32, 3), dtype=np.uint8)
        write_video(study / "clips" / name, list(noise))
    project = Project(study / "my-model")
    prepare(project.layout, project.params)
    second = copy(study, tmp_path / "second")
    links = [link.resolve() for link in second.glob("my-model/build/watched/*/*")]
    assert {second / "annotations.csv", second / "clips/000.mp4"} <= set(links)
    assert all(link.is_relative_to(second) for link in links)

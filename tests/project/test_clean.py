import shutil

import pytest

import vidcodex
from helpers import command
from projects import copy_project, git, roles, set_params
from vidcodex.ops.mlflow.tracking import Tracker
from vidcodex.scoring.manifest import bundle_hash
from vidcodex.utils.cache import cache_folder

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def four_versions(tiny_trained, tmp_path_factory):
    """Each replaced the one before as champion."""
    project = vidcodex.Project(copy_project(tiny_trained, tmp_path_factory.mktemp("versions")))
    with project.retraining() as stages:
        for beta in (2, 3, 4):
            set_params(project.folder, {"train.beta": beta, "search.trials": 0})
            for step in stages:
                project.reproduce(step)
            project.register()
    return project.folder


@pytest.fixture
def project(four_versions, tmp_path):
    return copy_project(four_versions, tmp_path)


def files(folder):
    places = (folder / name for name in ("mlruns", ".dvc/cache", "logs"))
    return {path for place in places for path in place.rglob("*") if path.is_file()}


def restore_build(project, version):
    client = Tracker(project).client
    found = client.get_model_version("pitches", str(version))
    shutil.copy(project / "mlruns" / found.run_id / "artifacts/dvc.lock", project)
    command("dvc", "checkout", "--force", "build/model", "build/features", cwd=project)
    assert bundle_hash(project / "build/model") == found.tags["bundle_hash"]


def test_an_unchanged_backbone_is_stored_once(four_versions):
    stored = list(four_versions.glob("mlruns/**/backbone.onnx"))
    assert (len(stored), len({path.stat().st_ino for path in stored})) == (4, 1)
    bundles = [vidcodex.load_model(f"models:/pitches/{n}", project=four_versions) for n in (3, 4)]
    assert (bundles[0].folder / "backbone.onnx").samefile(bundles[1].folder / "backbone.onnx")


def test_the_cache_of_bundles_keeps_to_its_limit(project, tmp_path, monkeypatch):
    monkeypatch.setenv("VIDCODEX_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("VIDCODEX_CACHE_GB", "0.001")
    for version in (1, 2):
        bundle = vidcodex.load_model(f"models:/pitches/{version}", project=project)
    assert list(cache_folder("bundles").iterdir()) == [bundle.folder]


def test_it_spares_every_alias_and_what_rollback_needs_with_their_builds(project, tmp_path):
    Tracker(project).client.set_registered_model_alias("pitches", "staging", "1")
    (project / "logs/vidcodex.log.1").write_text("old")
    before = files(project)
    planned = vidcodex.Project(project).clean(keep=0, dry_run=True)
    assert (planned.versions, files(project)) == ([2], before)
    assert all(planned.freed_bytes[kind] for kind in ("versions", "DVC's cache", "old logs"))

    assert "Removed versions: 2\n" in command("vidcodex", "clean", "--keep", 0, cwd=project).stdout
    assert roles(project) == {4: "champion", 3: "", 1: ""}
    assert len(list(project.glob("mlruns/*"))) == 3
    assert not any(vidcodex.Project(project).clean(keep=0).freed_bytes.values())
    assert "up to date" in command("dvc", "status", cwd=project).stdout
    command("vidcodex", "rollback", cwd=project)
    arguments = ["data/new", "--out", "scores.csv"]
    command("vidcodex", "score", *arguments, cwd=project, env={"VIDCODEX_CACHE": str(tmp_path)})
    restore_build(project, 1)


@pytest.mark.parametrize(("keep", "removed"), [(5, []), (3, [1]), (1, [1, 2])])
def test_the_newest_versions_stay(project, keep, removed):
    assert vidcodex.Project(project).clean(keep=keep).versions == removed
    assert set(roles(project)) == {1, 2, 3, 4} - set(removed)


def test_of_the_cache_it_takes_only_what_the_first_release_left(project, tmp_path, monkeypatch):
    monkeypatch.setenv("VIDCODEX_CACHE", str(tmp_path))
    (tmp_path / "features/0123456789abcdef").mkdir(parents=True)
    (tmp_path / "features/mine.npy").touch()
    vidcodex.Project(project).clean()
    assert [path.name for path in (tmp_path / "features").iterdir()] == ["mine.npy"]


def test_a_damaged_dvc_lock_stops_it(project):
    (project / "dvc.lock").write_text(conflict := "<<<<<<< HEAD\nstages: [")
    before = files(project)
    with pytest.raises(vidcodex.VidcodexError, match=r"dvc\.lock"):
        vidcodex.Project(project).clean(keep=0)
    assert (files(project), (project / "dvc.lock").read_text()) == (before, conflict)


def test_a_copy_under_another_name_keeps_its_files(project, tmp_path, monkeypatch):
    client = Tracker(project).client
    first = client.get_model_version("pitches", "1")
    client.create_registered_model("production")
    client.create_model_version("production", first.source, first.run_id)
    assert 1 in vidcodex.Project(project).clean(keep=0).versions
    monkeypatch.setenv("VIDCODEX_CACHE", str(tmp_path / "cache"))
    copy = vidcodex.load_model("models:/production/1", project=project)
    assert copy.hash == first.tags["bundle_hash"]


def test_the_users_own_data_and_committed_builds_stay_in_dvcs_cache(project):
    git(project, "init")
    command("dvc", "config", "--unset", "core.no_scm", cwd=project)
    for text in ("an earlier version, which nothing refers to", "the present one"):
        (project / "mine.txt").write_text(text)
        command("dvc", "add", "mine.txt", cwd=project)
    lock, present = project / "dvc.lock", (project / "dvc.lock").read_text()
    restore_build(project, 1)
    first = bundle_hash(project / "build/model")
    git(project, "add", "dvc.yaml", "dvc.lock", "params.yaml", ".dvc/config")
    git(project, "commit", "--message", "The first model")
    lock.write_text(present)

    assert vidcodex.Project(project).clean(keep=0).freed_bytes["DVC's cache"]
    cached = (path for path in files(project) if "cache" in path.parts)
    assert any(path.read_bytes().startswith(b"an earlier version") for path in cached)
    shutil.rmtree(project / "build/model")
    git(project, "checkout", "dvc.lock")
    command("dvc", "checkout", "build/model", cwd=project)
    assert bundle_hash(project / "build/model") == first

import shutil
import socket
from functools import partial
from importlib import metadata

import pytest
from packaging.requirements import Requirement

from helpers import free_port
from vidcodex import InputError, VidcodexError
from vidcodex.api import demo_project, load_model
from vidcodex.ops.mlflow import local_store
from vidcodex.ops.mlflow.preflight import require_ready_for_runs
from vidcodex.ops.mlflow.tracking import Tracker
from vidcodex.ops.mlflow.versions import Versions, requirements

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def three_versions(tmp_path_factory):
    folder = tmp_path_factory.mktemp("registry")
    tracker = Tracker(folder, "pitches")
    tracker.client.create_registered_model("pitches")
    for number in (1, 2, 3):
        with tracker.run("retraining") as run:
            tracker.client.log_text(run, str(number), "note.txt")
            source = tracker.client.get_run(run).info.artifact_uri
            tracker.client.create_model_version(
                "pitches", source, run, {"bundle_hash": f"h{number}"}
            )
    return folder


@pytest.fixture
def folder(three_versions, tmp_path):
    return shutil.copytree(three_versions, tmp_path / "a copy, é")


@pytest.fixture
def versions(folder):
    return Versions(Tracker(folder, "pitches"))


def set_champion(versions, number, losses=None):
    champion = versions.champion()
    versions.set_champion(
        versions.get(number), instead_of=champion, why="Passed.", losses=losses or {}
    )


def test_rollbacks_walk_back_through_the_champions_and_skip_what_never_served(versions):
    set_champion(versions, 1, {"macro_f1": 0.01})
    versions.set_challenger(versions.get(2), "Worse.")
    assert versions.aliases() == {"champion": 1, "challenger": 2}
    set_champion(versions, 3)
    assert versions.aliases() == {"champion": 3}

    assert versions.roll_back().number == versions.champion().number == 1
    assert versions.champion().losses == {"macro_f1": 0.01}
    assert list(map(versions.is_set_aside, versions.all())) == [False, False, True]
    assert "Rolled back to version 1" in versions.get(3).events[-1][1]
    with pytest.raises(InputError, match="none to go back to"):
        versions.roll_back()


def test_a_person_can_promote_what_was_rolled_back_and_undo_that(versions, folder):
    set_champion(versions, 1)
    set_champion(versions, 2, {"macro_f1": 0.02})
    versions.roll_back()
    assert versions.promote(2).number == 1
    assert (versions.is_set_aside(versions.champion()), versions.champion().losses) == (False, {})
    look_up = partial(local_store.version_tag, folder, "pitches", "bundle_hash")
    assert look_up(alias="champion", number=None) == "h2"
    assert [look_up(alias=None, number=number) for number in "19"] == ["h1", None]
    versions.promote(2)
    assert versions.roll_back().number == 1
    with pytest.raises(InputError, match="It has: 1, 2, 3"):
        versions.promote(7)
    versions.tracker.client.delete_model_version("pitches", "3")
    assert look_up(alias=None, number="3") is None


def test_a_rolled_back_bundle_stays_aside_when_deleted_and_registered_again(versions):
    set_champion(versions, 1)
    set_champion(versions, 2)
    versions.roll_back()
    versions.tracker.client.delete_model_version("pitches", "2")
    versions.tracker.client.create_model_version("pitches", "/", tags={"bundle_hash": "h2"})
    assert versions.is_set_aside(versions.holding("h2"))


def test_a_version_whose_files_have_gone_is_not_put_in_service(versions, folder):
    set_champion(versions, 1)
    set_champion(versions, 2)
    shutil.rmtree(folder / "mlruns" / versions.get(1).run_id)
    for change in (versions.roll_back, lambda: versions.promote(1)):
        with pytest.raises(InputError, match="files of version 1 have gone"):
            change()
    assert (versions.champion().number, versions.is_set_aside(versions.get(2))) == (2, False)


def test_an_unreachable_server_is_named_without_its_password(tmp_path, monkeypatch):
    address = f"127.0.0.1:{free_port()}"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://ann:hunter2@{address}")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    with pytest.raises(VidcodexError, match=f"http://{address}") as failure:
        Versions(Tracker(tmp_path)).champion()
    assert "hunter2" not in str(failure.value)


def test_a_closed_port_is_reported_with_no_retries_and_before_any_stage(tmp_path, monkeypatch):
    address, project = f"127.0.0.1:{free_port()}", demo_project(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://ann:hunter2@{address}")
    said = f"Cannot reach MLflow at http://{address}: .*Connection refused"
    loading = partial(load_model, project=tmp_path)
    for action in (project.run, project.models, project.rollback, project.clean, loading):
        with pytest.raises(VidcodexError, match=said):
            action()
    assert not project.layout.clips.exists()


def test_a_server_that_never_answers_is_asked_once(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as server:
        monkeypatch.setenv("MLFLOW_REGISTRY_URI", f"http://127.0.0.1:{server.getsockname()[1]}")
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
        with pytest.raises(VidcodexError, match=r"timed out\n.*correct MLFLOW_REGISTRY_URI"):
            load_model("models:/pitches@champion", project=tmp_path)
        server.setblocking(False)
        server.accept()[0].close()
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.skipif(any(metadata.distributions(name="boto3")), reason="needs boto3 to be missing")
def test_a_missing_boto3_is_named_before_a_run_and_before_a_download(versions, folder, tmp_path):
    client = versions.tracker.client
    client.create_experiment("in-s3", "s3://bucket/runs")
    client.create_model_version("pitches", "s3://bucket/model")
    with pytest.raises(InputError, match="pip install boto3"):
        require_ready_for_runs(folder, "in-s3")
    with pytest.raises(InputError, match="pip install boto3"):
        load_model("models:/pitches/4", project=folder)


def test_databricks_is_refused_before_a_run(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", "databricks-uc")
    with pytest.raises(InputError, match="cannot register models in Databricks"):
        require_ready_for_runs(tmp_path, "pitches")


@pytest.mark.parametrize(
    ("system", "machine", "runtime"),
    [
        ("linux", "x86_64", ("onnxruntime-gpu", {"cuda", "cudnn"})),
        ("linux", "aarch64", ("onnxruntime", set())),
        ("darwin", "arm64", ("onnxruntime", set())),
    ],
)
def test_a_registered_model_asks_each_host_for_the_one_runtime_that_it_has(
    system, machine, runtime
):
    host = {"sys_platform": system, "platform_machine": machine}
    runtimes = (Requirement(line) for line in requirements() if line.startswith("onnxruntime"))
    assert [(r.name, r.extras) for r in runtimes if r.marker.evaluate(host)] == [runtime]


def test_a_verdict_against_a_champion_that_has_since_changed_moves_nothing(versions):
    set_champion(versions, 1)
    judged_against = versions.champion()
    versions.promote(2)
    with pytest.raises(VidcodexError, match="just changed"):
        versions.set_champion(versions.get(3), instead_of=judged_against, why="Passed.", losses={})
    assert versions.champion().number == 2


def test_a_copied_store_reads_and_writes_its_own_artifacts(versions, folder, tmp_path):
    next(folder.glob(f"mlruns/{versions.get(2).run_id}/*/note.txt")).write_text("the copy's")
    assert versions.artifact(versions.get(2), "note.txt", tmp_path).read_text() == "the copy's"
    source = versions.tracker.client.get_model_version_download_uri("pitches", "2")
    assert (versions.tracker.download(source, tmp_path) / "note.txt").read_text() == "the copy's"
    with versions.tracker.run("later") as run:
        versions.tracker.client.log_text(run, "", "later.txt")
    assert list(folder.glob("mlruns/*/*/later.txt"))

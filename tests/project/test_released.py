"""A project that release 0.1.0 made, trained and scored with. Its code comes from git."""

import json
import shutil
import subprocess
import sys

import av
import numpy as np
import pandas as pd
import pytest

import vidcodex
from footage import write_images
from helpers import REPOSITORY, command, free_port, processes_in, wait_for, write_video
from projects import TINY, copy_project, roles, set_params
from schedules import Prefect, is_up, running
from vidcodex.concepts.entailment import load_entailment
from vidcodex.concepts.vocabulary import Vocabulary
from vidcodex.data.sample.generate import FPS, generate_sample
from vidcodex.params import PhraseParams, PromotionParams
from vidcodex.registry.register import register
from vidcodex.scoring.explanation import UNSUPPORTED
from vidcodex.utils.files import read_json

pytestmark = pytest.mark.slow

RELEASE, BACKBONE = "db64680", "mobilenetv3_large_100.ra_in1k"
HOOK = """
def tell(flow, flow_run, state):
    open("told", "w").write(state.message)

@flow(on_failure=[tell], on_crashed=[tell])
"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """It has two versions. 1.jsonl and 2.jsonl hold their scores, the second with a journal."""
    home = tmp_path_factory.mktemp("released")
    archive = subprocess.run(["git", "archive", RELEASE], cwd=REPOSITORY, capture_output=True)
    assert archive.stdout, f"This needs a clone whose history reaches {RELEASE}."
    subprocess.run(["tar", "-x"], cwd=home, input=archive.stdout, check=True)
    # It was written for PyAV 18, and 19 takes any tags without being asked.
    opener = home / "components/vidcodex/video/container.py"
    opener.write_text(opener.read_text().replace('metadata_errors="replace",', ""))
    generate_sample((folder := home / "pitches") / "data", clips=80)

    def old(*arguments):
        env = {"PYTHONPATH": str(home / "components")}
        return command("vidcodex", *arguments, cwd=folder, env=env).stdout

    assert old("--version").strip() == "0.1.0"
    settings = (f"--set={name}={json.dumps(value)}" for name, value in TINY.items())
    old("init", ".", "--annotations", "data/annotations.csv", *settings)
    old("run")
    old("score", "data/new", "--out", "1.jsonl")
    set_params(folder, {"train.beta": 2})
    assert "Version 2 is the new champion" in old("run")
    old("score", "data/new", "--out", "2.jsonl", "--update")
    (camera := folder / "camera").mkdir()
    shutil.copy(folder / "data/new/ball.mp4", camera)
    write_video(camera / "dead.mp4", [np.zeros((64, 64, 3), np.uint8)] * 20)
    noise = np.random.default_rng(0).integers(256, size=(8, 64, 64, 3), dtype=np.uint8)
    tags = {"color_trc": "arib-std-b67", "color_primaries": "bt2020", "colorspace": "bt2020nc"}
    write_images(camera / "hdr.mp4", list(noise), **tags)
    old("score", "camera", "--out", "camera.jsonl", "--update")
    return folder


@pytest.fixture
def project(released, tmp_path, monkeypatch):
    return copy_project(released, tmp_path)


def held_out(folder):
    clips = pd.read_parquet(folder / "build/data/clips.parquet")
    return list(clips["video"][clips["split"] == "test"])


def assert_as_released(scores, released_scores):
    """The records are the same, but that their reasons are marked unchecked."""
    before = released_scores.read_text().replace("no concept supports this label", UNSUPPORTED)
    assert scores.read_text().replace(', "checked": false', "") == before.replace(
        ', "checked": false', ""
    )


def copy_a_test_clip_into_training(folder):
    """Encode a test clip again, in the place of a training clip of its label, and name that."""
    table, tested = pd.read_csv(folder / "data/annotations.csv"), held_out(folder)
    same_label = table["label"] == table["label"][table["video"] == tested[0]].iloc[0]
    twin = table["video"][same_label & ~table["video"].isin(tested)].iloc[0]
    frames = av.open(folder / "data" / tested[0]).decode(video=0)
    images = [frame.to_ndarray(format="rgb24") for frame in frames]
    write_video(folder / "data" / twin, [images[n * FPS // 10] for n in range(30)])
    return twin


def test_its_versions_score_as_before_from_its_registry(project, tmp_path):
    no_cache = {"VIDCODEX_CACHE": str(tmp_path / "cache")}
    for version in "12":
        arguments = ["data/new", "--model", f"models:/pitches/{version}", "--out", "now.jsonl"]
        command("vidcodex", "score", *arguments, cwd=project, env=no_cache)
        assert_as_released(project / "now.jsonl", project / f"{version}.jsonl")


def test_its_champion_loads_in_mlflow_beside_this_release(project):
    program = """
import mlflow.pyfunc, pandas, vidcodex
model = mlflow.pyfunc.load_model(vidcodex.Project().champion)
clip = pandas.DataFrame({"video": [open("data/new/ball.mp4", "rb").read()]})
print(model.predict(clip)[0]["logit"])
"""
    logit = float(command(sys.executable, "-c", program, cwd=project).stdout)
    assert logit == json.loads((project / "2.jsonl").read_text().splitlines()[0])["logit"]


def test_its_score_journal_is_taken_up(released, tmp_path):
    """In place, since a copy of a clip counts as changed."""
    before = shutil.copy(released / "2.jsonl", tmp_path / "before.jsonl")
    done = command("vidcodex", "score", "data/new", "--out", "2.jsonl", "--update", cwd=released)
    assert "Kept 5 from an earlier run" in done.stdout
    assert_as_released(released / "2.jsonl", before)


def test_the_clips_that_it_misread_are_scored_again_once(released):
    arguments = ["vidcodex", "score", "camera", "--out", "camera.jsonl", "--update"]
    assert "Kept 1 from an earlier run" in command(*arguments, cwd=released).stdout
    assert "dead camera" in (released / "camera.jsonl").read_text()
    assert "Kept 3 from an earlier run" in command(*arguments, cwd=released).stdout


def test_its_vocabulary_metrics_and_history_open(project):
    names = [concept.name for concept in vidcodex.load_model(project=project).manifest.concepts]
    assert [c.name for c in Vocabulary.load(project / "build/concepts").concepts] == names
    champion, first = vidcodex.Project(project).models().entries
    metrics = read_json(project / "reports/metrics.json")
    assert champion.metrics["model.macro_f1"] == metrics["model"]["macro_f1"]
    assert (champion.role, champion.rival, first.version) == ("champion", 1, 1)


def test_it_upgrades_and_retrains_on_the_same_splits_and_a_rollback_holds(project, released):
    command("vidcodex", "rollback", cwd=project)
    copy_a_test_clip_into_training(project)
    done = command("vidcodex", "run", cwd=project)
    assert "Brought up to date for vidcodex" in done.stderr
    assert "set video.backbone to microsoft/xclip-base-patch32" in " ".join(done.stderr.split())
    assert read_json(project / "build/model/manifest.json")["provenance"]["backbone"] == BACKBONE
    for name in ("dvc.yaml", "flows/retrain.py"):
        assert (project / name).read_text() == (REPOSITORY / name).read_text()
    for name in ("params.yaml", "prefect.yaml"):
        assert (project / name).read_text() == (released / name).read_text()
    assert held_out(project) == held_out(released)
    # Version 3 is from the same table as version 2, with its validation clips and less a copy.
    assert "took the same model out of service" in " ".join(done.stdout.split())
    assert roles(project) == {3: "challenger", 2: "set aside", 1: "champion"}
    command("vidcodex", "score", "data/new", "--out", "now.jsonl", cwd=project)
    assert_as_released(project / "now.jsonl", project / "1.jsonl")


def test_its_schedule_upgrades_and_retrains_it_and_keeps_a_hook(project):
    flow, port = project / "flows/retrain.py", free_port()
    flow.write_text(edited := flow.read_text().replace("\n@flow\n", HOOK))
    every_few_seconds = "* * * * * */15"
    with running("vidcodex", "schedule", "--cron", every_few_seconds, "--port", port, cwd=project):
        wait_for(lambda: is_up(port))
        prefect = Prefect(port, (project / ".vidcodex/prefect/password").read_text())
        run, summary = prefect.ended()
        assert run["state"]["type"] == "COMPLETED", summary
        assert "Version 3 is the new champion" in summary
        assert "Compared with version 2" in summary
        assert "up to date for vidcodex" in summary
        assert "flows/retrain.py has your edits" in summary

        (project / "curation.yaml").write_text("renam: {}")
        wait_for(lambda: (project / "told").exists() and (project / "told").read_text())
    assert "Did you mean 'rename'" in (project / "told").read_text()
    assert flow.read_text() == edited
    wait_for(lambda: not processes_in(project), 15)


@pytest.fixture(scope="module")
def reproduced(released, tmp_path_factory):
    """Upgraded and trained again by `dvc repro`, with what that said before the upgrade."""
    project = copy_project(released, tmp_path_factory.mktemp("reproduced"))
    shutil.copy(project / "data/new/foul.mp4", project / "data/videos/0001.mp4")
    refusal = command("dvc", "repro", cwd=project, status=255).stderr
    command("vidcodex", "upgrade", cwd=project)
    shutil.copy(released / "data/videos/0001.mp4", project / "data/videos")
    command("dvc", "repro", cwd=project)
    return project, refusal


def test_dvc_repro_says_what_to_type_and_then_works(reproduced, released):
    project, refusal = reproduced
    assert "vidcodex upgrade" in refusal
    assert "up to date" in command("dvc", "status", cwd=project).stdout
    assert held_out(project) == held_out(released)


def test_a_truer_model_that_explains_fewer_clips_replaces_its_champion(
    reproduced, released, tmp_path
):
    project = copy_project(reproduced[0], tmp_path)
    set_params(project, {"promotion.max_explanation_loss": PromotionParams().max_explanation_loss})
    result = register(vidcodex.Project(project).layout)
    assert (result.version, result.champion) == (3, 3), result.reason

    table = pd.read_csv(project / "data/annotations.csv").set_index("video")["explanation"]
    entails, shares = load_entailment(PhraseParams().entailment), []
    for version in (2, 3):
        model = vidcodex.load_model(f"models:/pitches/{version}", project=project)
        scores = model.score(project / "data" / video for video in held_out(released))
        true = [
            any(entails([(text, concept.name) for text in table[[video]]]))
            for video, score in zip(held_out(released), scores, strict=True)
            for concept in score.concepts
            if concept.present
        ]
        shares.append((np.mean(true), np.mean([bool(score.concepts) for score in scores])))
    (old_precision, old_explained), (precision, explained) = shares
    assert (precision > old_precision, explained < old_explained) == (True, True), shares


@pytest.mark.parametrize("lost", range(4))
def test_it_keeps_its_test_clips_and_leaves_out_training_copies(project, released, lost):
    """They are in the build, else in DVC's cache, else in the registry. A clone has none."""
    twin, tested = copy_a_test_clip_into_training(project), held_out(released)
    for folder in ("build", ".dvc/cache", "mlruns")[:lost]:
        shutil.rmtree(project / folder)
    if lost < 3:  # Then today's table says nothing of them.
        table = project / "data/annotations.csv"
        respelled = table.read_text().replace("videos/", "../data/videos/")
        table.write_text(respelled.replace(f"../data/{twin}", twin))
    vidcodex.Project(project).upgrade()
    found = vidcodex.Project(project).check()
    kept = found.assignment.query("split == 'test'")["video"]
    assert [name.removeprefix("../data/") for name in kept] == tested
    assert {drop.video for drop in found.dropped if "same footage" in drop.reason} == {twin}

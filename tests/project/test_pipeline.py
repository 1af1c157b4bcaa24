"""The whole pipeline on the sample, through the commands that users type.

Each test has its own copy of a project that was trained once, so each passes alone.
"""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import time
import urllib.request
import zipfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
import pandas as pd
import psutil
import pytest

import vidcodex
from helpers import (
    REPOSITORY,
    SCRIPTS,
    command,
    free_port,
    processes_in,
    save_untrained,
    write_table,
    write_video,
)
from projects import copy_project, roles, set_params
from vidcodex.api import demo_project
from vidcodex.ops.mlflow.tracking import Tracker
from vidcodex.pipeline import concepts
from vidcodex.pipeline.definition import STAGES
from vidcodex.pipeline.runner import run_stage
from vidcodex.registry.compare import Champion, compare, labelled_clips
from vidcodex.registry.register import Registrar
from vidcodex.utils.files import read_json, write_json

pytestmark = pytest.mark.slow

LABELS = ["ball", "foul", "retreat", "steal", "strike"]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "my pitches"
    demo_project(folder, params={"search.trials": 2})
    shutil.rmtree(folder / ".vidcodex")  # Start as a fresh clone does.
    return folder, command("vidcodex", "demo", folder)


@pytest.fixture
def project(demo, tmp_path):
    return copy_project(demo[0], tmp_path)


@pytest.fixture(scope="module")
def retrained(demo, tmp_path_factory):
    """With a second version, from `mlflow run` with a curation and with every parameter fixed."""
    folder = copy_project(demo[0], tmp_path_factory.mktemp("retrained"))
    (folder / "curation.yaml").write_text("rename: {the batter swung: a swing}")
    values = ["-Plambda=0.1", "-Palpha=1", "-Pgamma=0.99", "-Pbeta=2"]
    return folder, command("mlflow", "run", ".", "--env-manager", "local", *values, cwd=folder)


@pytest.fixture(scope="module")
def one_answer(demo, tmp_path_factory):
    """With a model that was trained as if all explanations said the same, and not registered."""
    folder = copy_project(demo[0], tmp_path_factory.mktemp("one answer"))
    mentions = folder / "build" / "concepts" / "mentions.npy"
    np.save(mentions, np.ones_like(np.load(mentions)))
    command("vidcodex", "stage", "train", cwd=folder)
    return folder, command("vidcodex", "stage", "evaluate", cwd=folder, status=2)


@pytest.fixture
def client(project):
    return Tracker(project).client


def stages_run(project):
    lines = command("dvc", "repro", cwd=project).stdout.splitlines()
    return [line.split("'")[1] for line in lines if line.startswith("Running stage")]


def report_of(project):
    return (project / "reports" / "report.html").read_text()


def register(project):
    return Registrar(vidcodex.Project(project).layout).register()


def test_the_demo_learns_the_sample_through_its_concepts(project):
    metrics = read_json(project / "reports" / "metrics.json")
    model = metrics["model"]
    assert min(model["accuracy"], model["shown_accuracy"], model["explained"]) >= 0.9
    assert min(model["concept_auc"], metrics["black_box"]["accuracy"]) >= 0.9
    assert metrics["shuffled_concepts"]["accuracy"] < model["accuracy"] - 0.2
    assert set(metrics["label_only"]) == {"concept_auc", "shown_precision"}


def test_the_black_box_is_the_strongest_of_its_kinds(project):
    labels = pd.read_parquet(project / "build/data/test_labels.parquet")["label"].map(LABELS.index)
    predicted = np.load(project / "build/black_boxes.npy").argmax(2)
    accuracies = (predicted == labels.to_numpy()).mean(axis=1)
    *_, with_trend, without = accuracies
    assert without < 0.9 < max(accuracies)  # A mean cannot see which way the runner goes.
    assert without < with_trend
    assert read_json(project / "reports" / "metrics.json")["black_box"]["accuracy"] == max(
        accuracies
    )


def test_it_ends_with_a_summary_and_keeps_chatter_in_the_log(demo):
    project, done = demo
    assert "steal.mp4: steal" in done.stdout
    assert "the fast preset" in done.stdout
    assert "Version 1 is the new champion" in done.stdout
    assert "Flow run" in (project / "logs" / "vidcodex.log").read_text()
    assert not any(word in done.stderr for word in ("Flow run", "INFO", "Warning", "it/s"))


def test_prefect_has_recorded_the_flow_and_each_task(project):
    with closing(sqlite3.connect(project / ".vidcodex/prefect/prefect.db")) as database:
        assert database.execute("SELECT state_name FROM flow_run").fetchall() == [("Completed",)]
        tasks = database.execute("SELECT name FROM task_run WHERE state_name = 'Completed'")
        assert {name.partition("-")[0] for (name,) in tasks} == {
            *STAGES,
            "pull",
            "push",
            "register",
        }


def test_no_process_outlives_the_run(demo):
    assert not processes_in(demo[0])


def test_only_the_evaluation_gets_test_labels(project):
    clips = pd.read_parquet(project / "build" / "data" / "clips.parquet")
    assert (clips["label"].isna() == (clips["split"] == "test")).all()


def test_one_run_holds_the_trials_the_version_and_what_rebuilds_it(client):
    experiment = client.get_experiment_by_name("my-pitches").experiment_id
    runs = sorted(client.search_runs([experiment]), key=lambda run: run.info.run_name)
    *trials, parent = runs
    assert parent.info.run_name == "version 1"
    assert trials[0].info.run_name == "trial 01: λ 0.4, α 0.5, γ 0.98, β 1"
    assert {run.info.status for run in runs} == {"FINISHED"}
    assert [run.data.tags["mlflow.parentRunId"] for run in trials] == [parent.info.run_id] * 2
    assert all(trials[0].data.params[name] != v for name, v in trials[1].data.params.items())
    assert all(min(trial.data.metrics) == "objective" for trial in trials)

    assert client.get_model_version("my-pitches", "1").run_id == parent.info.run_id
    assert parent.data.params["vidcodex"] == vidcodex.__version__
    assert len(client.get_metric_history(parent.info.run_id, "train_loss")) >= 30
    files = {file.path for file in client.list_artifacts(parent.info.run_id)}
    assert files >= {"dvc.lock", "params.yaml", "curation.yaml", "concepts.json", "report.html"}


def test_scoring_the_test_clips_gives_the_reported_accuracy(project):
    data = project / "build" / "data"
    labels = pd.read_parquet(data / "test_labels.parquet")["label"]
    videos = pd.read_parquet(data / "clips.parquet")["video"][labels.index]
    scores = vidcodex.load_model(project=project).score(project / "sample" / v for v in videos)
    reported = read_json(project / "reports" / "metrics.json")["model"]["accuracy"]
    assert (scores.to_frame()["label"] == labels.to_numpy()).mean() == reported
    for score in scores:
        parts = [score.base, score.others, *(concept.contribution for concept in score.concepts)]
        assert sum(parts) == pytest.approx(score.logit, abs=1e-3)
        assert all(c.checked and c.probability >= 0.5 for c in score.concepts if c.present)
        assert all(0 <= concept.start_s < concept.end_s <= 3 for concept in score.concepts)


def test_a_bad_clip_costs_only_itself(project, tmp_path):
    (tmp_path / "empty.mp4").touch()
    arguments = ["score", tmp_path / "empty.mp4", "sample/new", "--out", tmp_path / "s.jsonl"]
    command("vidcodex", *arguments, cwd=project, status=3)
    records = [json.loads(line) for line in (tmp_path / "s.jsonl").read_text().splitlines()]
    assert [record["label"] for record in records] == [None, *LABELS]
    assert records[0]["error"] == "the file is empty"
    arguments = ["explain", "sample/new/ball.mp4", "--model", "build/model", "--json"]
    assert json.loads(command("vidcodex", *arguments, cwd=project).stdout) == records[1]


def test_a_long_video_is_scored_by_a_table_of_segments_and_in_windows(project, tmp_path):
    images = [
        frame.to_ndarray(format="rgb24")
        for label in LABELS
        for frame in av.open(project / "sample" / "new" / f"{label}.mp4").decode(video=0)
    ]
    write_video(tmp_path / "game.mp4", images)  # Each play now lasts 3.6 s.
    rows = [("game", 3.6 * n, 3.6 * (n + 1)) for n in range(5)]
    table = write_table(tmp_path / "plays.csv", rows, ("video", "clip_start_s", "clip_end_s"))
    model, out = ["--model", project / "build" / "model"], tmp_path / "scores.csv"
    for inputs in ([table], [tmp_path / "game.mp4", "--window", 3.6]):
        command("vidcodex", "score", *inputs, *model, "--out", out)
        scores = pd.read_csv(out)
        assert scores["label"].tolist() == LABELS
        assert (
            scores["concept_1_start_s"].between(scores["clip_start_s"], scores["clip_end_s"]).all()
        )
    assert (
        "does not hold scores"
        in command("vidcodex", "score", table, *model, "--out", table, status=2).stderr
    )


def test_a_correction_changes_the_label_and_both_forms_show_it(project, tmp_path, browser):
    video = shutil.copy(project / "sample/new/steal.mp4", tmp_path / "<b>steal.mp4")
    concepts = vidcodex.load_model(project / "build" / "model").manifest.concepts
    runs = [concept for concept in concepts if "runner" in concept.name]
    fixes = [f"--fix={c.name}={int(c.rates[LABELS.index('retreat')] > 0)}" for c in runs]
    arguments = ["explain", video, "--model", "build/model", *fixes, "--html", tmp_path / "c.html"]
    assert "changes from steal to retreat" in command("vidcodex", *arguments, cwd=project).stdout

    page = browser.new_page()
    page.goto((tmp_path / "c.html").as_uri())
    assert page.inner_text("h1") == "retreat"
    assert all(text in page.inner_text("body") for text in ("<b>steal.mp4", "Others", "steal ("))
    assert (
        page.evaluate("[...document.querySelectorAll('.strip img')].map(i => i.naturalWidth)")
        == [240] * 8
    )


def test_explaining_and_drawing_a_clip_loads_no_torch(project, tmp_path):
    program = f"""
import sys, vidcodex
found = vidcodex.explain("sample/new/steal.mp4", model="build/model", html="{tmp_path}/c.html")
print(found.score.label, "torch" in sys.modules)
"""
    assert command(sys.executable, "-c", program, cwd=project).stdout == "steal False\n"


def test_shown_concepts_happen_and_at_about_the_time_given(project, monkeypatch):
    monkeypatch.syspath_prepend(REPOSITORY / "benchmarks")
    from sample_truth import judge_model

    judged = judge_model(vidcodex.Project(project), project / "sample")
    assert judged["accuracy on steal and retreat"] >= 0.95
    assert judged["shown concepts that are true"] >= 0.95
    assert judged["overlap with the true span (IoU)"] >= 0.45  # About 0.5, by the seed and CPU.


def test_a_damaged_or_newer_bundle_is_refused(project, tmp_path):
    bundle = shutil.copytree(project / "build" / "model", tmp_path / "model")
    (bundle / "concepts.onnx").write_bytes(b"cut")
    with pytest.raises(vidcodex.InputError, match=r"damaged: concepts\.onnx"):
        vidcodex.load_model(bundle)
    (bundle / "manifest.json").write_text('{"format": 3}')
    with pytest.raises(vidcodex.InputError, match="Upgrade vidcodex"):
        vidcodex.load_model(bundle)


def test_fetching_the_champion_from_python_prints_nothing(project, tmp_path, monkeypatch):
    monkeypatch.setenv("VIDCODEX_CACHE", str(tmp_path))
    monkeypatch.delenv("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR")
    done = command(sys.executable, "-c", "import vidcodex; vidcodex.load_model()", cwd=project)
    assert done.stdout + done.stderr == ""


@pytest.mark.parametrize("uri", ["models:/my-pitches@champion", "models:/my-pitches/1"])
def test_a_version_that_was_just_promoted_loads_without_mlflow(project, uri):
    program = f"import sys, vidcodex; vidcodex.load_model('{uri}'); print('mlflow' in sys.modules)"
    assert command(sys.executable, "-c", program, cwd=project).stdout == "False\n"


def test_an_alias_may_hold_a_hyphen(project, client):
    client.set_registered_model_alias("my-pitches", "prod-eu", "1")
    assert vidcodex.load_model("models:/my-pitches@prod-eu", project=project).labels == LABELS


def test_with_the_registrys_files_deleted_a_run_brings_the_champion_back(
    project, tmp_path, monkeypatch
):
    monkeypatch.setenv("VIDCODEX_CACHE", str(tmp_path / "cache"))
    shutil.rmtree(project / "mlruns")
    with pytest.raises(vidcodex.InputError, match=r"files have gone(.|\n)*`vidcodex run`"):
        vidcodex.load_model(project=project)
    registrar = Registrar(vidcodex.Project(project).layout)
    assert registrar.settled() is None  # So a run goes on to register.
    assert (registrar.register().champion, registrar.settled().champion) == (2, 2)
    assert vidcodex.load_model(project=project).score(project / "sample/new")[0].label == "ball"


def test_an_unknown_model_is_named(project):
    with pytest.raises(vidcodex.InputError, match="There is no model models:/my-pitches/9"):
        vidcodex.load_model("models:/my-pitches/9", project=project)


def test_the_registered_model_scores_bytes_with_its_own_code_and_no_torch(project):
    program = """
import sys, mlflow.pyfunc, pandas
model = mlflow.pyfunc.load_model("models:/my-pitches@champion")
(record,) = model.predict(pandas.DataFrame({"video": [open("sample/new/foul.mp4", "rb").read()]}))
print(record["label"], "torch" in sys.modules, "mlruns" in sys.modules["vidcodex"].__file__)
"""
    assert command(sys.executable, "-c", program, cwd=project).stdout.split() == [
        "foul",
        "False",
        "True",
    ]


def test_the_scoring_flow_writes_its_file(project, monkeypatch):
    monkeypatch.setenv("PREFECT_HOME", str(project / ".vidcodex/prefect"))
    monkeypatch.setenv("PREFECT_SERVER_API_AUTH_STRING", password := os.urandom(8).hex() + ":x")
    monkeypatch.setenv("PREFECT_API_AUTH_STRING", password)
    monkeypatch.setenv("PREFECT_SERVER_EPHEMERAL_ENABLED", "true")
    command(sys.executable, "-c", "from flows.score import score; score('sample/new')", cwd=project)
    assert pd.read_json(project / "reports/scores.jsonl", lines=True)["label"].tolist() == LABELS


def test_the_report_shows_the_figures(project, browser):
    page = browser.new_page()
    page.goto((project / "reports" / "report.html").as_uri())
    metrics = read_json(project / "reports" / "metrics.json")
    assert f"right label to {metrics['model']['accuracy']:.1%}" in page.inner_text(".summary")
    assert re.match(r"Version 1, made on .* is in service", page.inner_text(".standing"))
    assert "synthetic" in page.inner_text(".notice")
    assert f"good: people’s own words bear out {metrics['reasons']['precision']:.0%}" in (
        page.inner_text(".verdict")
    )
    assert page.locator(".next").bounding_box()["y"] < page.viewport_size["height"] - 100
    assert page.evaluate("[...document.images].every(i => i.naturalWidth && /^data:/.test(i.src))")

    clips = pd.read_parquet(project / "build" / "data" / "clips.parquet").set_index("video")
    captions = page.locator(".concepts figcaption").all_inner_texts()
    assert {clips["split"][f"videos/{text.split()[1]}"] for text in captions} == {"train"}


def test_dvc_and_mlflow_get_the_same_metrics_and_plots(project, client):
    run = client.get_model_version_by_alias("my-pitches", "champion").run_id
    shown = json.loads(command("dvc", "metrics", "show", "--json", cwd=project).stdout)
    in_dvc = shown[""]["data"]["reports/metrics.json"]["data"]["model"]
    logged = client.get_run(run).data.metrics
    assert {name: logged[f"model.{name}"] for name in in_dvc} == in_dvc
    listing = json.loads(command("dvc", "plots", "show", "--json", cwd=project).stdout)
    plots = listing["data"]
    assert "errors" not in listing
    assert set(plots) == {f"reports/{plot.path}" for plot in client.list_artifacts(run, "plots")}
    assert len(plots) == 3


def test_the_ui_serves_the_registry_on_loopback(project):
    port = free_port()
    server = psutil.Popen([SCRIPTS / "vidcodex", "ui", "--port", str(port)], cwd=project)
    try:
        listening = []
        for _ in range(240):
            time.sleep(0.5)
            sockets = (s for p in server.children(recursive=True) for s in p.net_connections())
            if listening := [tuple(s.laddr) for s in sockets if s.status == "LISTEN"]:
                break
        assert listening == [("127.0.0.1", port)]
        url = f"http://127.0.0.1:{port}/api/2.0/mlflow/registered-models/get?name=my-pitches"
        with urllib.request.urlopen(url) as response:
            assert json.load(response)["registered_model"]["aliases"][0]["alias"] == "champion"
    finally:
        for process in (*server.children(recursive=True), server):
            process.kill()


def test_the_wheel_holds_the_template_and_nothing_at_the_top(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=REPOSITORY, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name.split("/")[0].split("-")[0] for name in wheel.namelist()} == {"vidcodex"}
        for name in ("params.yaml", "curation.yaml", "MLproject", "flows/retrain.py"):
            stored = wheel.read(f"vidcodex/project/template/{name}")
            assert stored == (REPOSITORY / name).read_bytes()
        assert {f"vidcodex/concepts/{n}.txt" for n in ("contrasts", "kinds")} < {*wheel.namelist()}


def test_with_nothing_new_nothing_runs_or_is_registered(project):
    os.utime(project / "sample" / "videos" / "0001.mp4")
    assert stages_run(project) == []
    outcome = vidcodex.Project(project).run()
    assert (outcome.version, outcome.champion, outcome.is_new) == (1, 1, False)


def test_mlflow_run_fixes_parameters_for_one_run_and_the_curation_applies(retrained, demo):
    (project, done), before = retrained, (demo[0] / "params.yaml").read_text()
    client = Tracker(project).client
    assert "phrases   unchanged" in done.stderr
    assert all(f"{name:9} unchanged" in done.stderr for name in ("features", "pca", "black_box"))
    assert "prepare" in command("dvc", "status", cwd=project).stdout  # It would drop the values.
    champion = client.get_model_version_by_alias("my-pitches", "champion")
    assert int(champion.version) == 2
    assert Path.samefile(*project.glob("mlruns/**/backbone.onnx"))
    assert client.get_run(champion.run_id).data.params["train.beta"] == "2.0"
    assert (project / "params.yaml").read_text() == before
    assert "a swing" in [c.name for c in vidcodex.load_model(project=project).manifest.concepts]


def test_rollback_restores_the_scores_and_no_run_undoes_it(retrained, tmp_path):
    project = copy_project(retrained[0], tmp_path)
    shown = command("vidcodex", "models", cwd=project).stdout
    assert "Promoted. Compared with version 1 on 80 test clips" in shown
    assert "Last successful run" in shown
    assert "Version 1 is the champion" in command("vidcodex", "rollback", cwd=project).stdout
    assert re.search("Version 2, .* is no longer in service", report_of(project))
    first = vidcodex.load_model("models:/my-pitches/1", project=project)
    clips = project / "sample/new"
    assert vidcodex.load_model(project=project).score(clips) == first.score(clips)
    assert (register(project).champion, roles(project)) == (1, {1: "champion", 2: "set aside"})

    # As on a GPU, the same clips now give another winner of the search, and another bundle.
    layout, table = vidcodex.Project(project).layout, project / "sample/annotations.csv"
    (project / "sample/videos/0005.mp4").rename(project / "sample/videos/z.mp4")
    table.write_text(table.read_text().replace("0005.mp4", "z.mp4"))
    fixed = read_json(layout.fixed)
    run_stage(layout, "prepare")
    write_json(layout.fixed, fixed)
    recipe = read_json(layout.recipe)
    write_json(layout.recipe, recipe | {"train": recipe["train"] | {"beta": 3}})
    with (layout.model / "manifest.json").open("a") as manifest:
        manifest.write("\n")
    assert "took the same model out of service" in register(project).reason
    assert roles(project) == {1: "champion", 2: "set aside", 3: "challenger"}

    scoring = vidcodex.load_model(project=project).stream(clips)
    begun = next(scoring)
    assert vidcodex.Project(project).promote(2) == 1
    assert {score.model for score in (begun, *scoring)} == {first.hash}
    assert vidcodex.load_model(project=project).hash != first.hash

    shutil.rmtree(project / "mlruns")  # The champion is now lost, and is not this run's model.
    with pytest.raises(vidcodex.InputError, match=r"version 2, .* have gone.*`vidcodex promote 4`"):
        register(project)
    vidcodex.Project(project).promote(4)
    assert vidcodex.load_model(project=project).score(clips)[0].label == "ball"


def test_an_edit_during_a_run_is_neither_lost_nor_registered(project, monkeypatch):
    opened = vidcodex.Project(project)
    monkeypatch.setattr(concepts, "phrases", lambda *_: set_params(project, {"video.frames": 8}))
    with pytest.raises(vidcodex.VidcodexError, match="edited during the stage phrases"):
        run_stage(opened.layout, "phrases")
    with pytest.raises(vidcodex.InputError, match="backbone is out of date"), opened.retraining():
        opened.register()


def test_the_champion_is_judged_on_the_frames_that_it_takes(project, tmp_path):
    """Here it is the same model, but for seeing only the top left corner."""
    layout, params = vidcodex.Project(project).layout, vidcodex.Project(project).params
    bundle = shutil.copytree(layout.model, tmp_path / "bundle")
    itself = Champion(1, bundle, labelled_clips(layout), {})
    tie = compare(layout, params, itself)
    assert (tie.passed, set(tie.losses.values())) == (True, {0})

    manifest = read_json(bundle / "manifest.json")
    manifest["sampling"] |= {"crop": [0, 0, 0.2, 0.2]}
    write_json(bundle / "manifest.json", manifest)
    few = itself.clips.assign(
        split=np.where(itself.clips.index < 100, itself.clips["split"], "val")
    )
    result = compare(layout, params.updated({"promotion.min_clips": 5}), replace(itself, clips=few))
    assert f"on {(few['split'] == 'test').sum()} test clips" in result.reason
    assert float(re.search(r"macro F1 \S+ against ([\d.]+)", result.reason)[1]) < 0.5


def test_ablate_makes_the_papers_tables_and_logs_them(tiny, tmp_path):
    project, client = tiny, Tracker(tiny).client
    save_untrained("test_resnet", backbone := tmp_path / "backbone")
    done = command("vidcodex", "ablate", "--backbone", backbone, cwd=project)
    titles = [f"Table {n}" for n in (3, 4, 5, 6)] + ["Tables 7 and 8", "Figure 4"]
    assert [line.split(":")[0] for line in done.stdout.splitlines() if ": " in line] == titles

    cells = pd.read_csv(project / "reports" / "ablation" / "tables.csv")
    mean = cells.groupby(["measure", "row"])["mean"].first()
    assert (
        mean["concepts"]["γ 0.5"]
        < mean["concepts"]["CoDEX"]
        < mean["concepts"]["w/o grouping and pruning"]
    )
    assert mean["accuracy"][f"{backbone}, CB"] != mean["accuracy"]["CB"]
    assert "Standard" not in mean["concept_auc"]
    assert cells["spread"].max() > 0
    experiment = client.get_experiment_by_name("pitches").experiment_id
    (run,) = client.search_runs([experiment], "run_name = 'Table 3: CB'")
    assert run.data.metrics["accuracy"] == pytest.approx(mean["accuracy"]["CB"])


def test_a_model_with_one_answer_is_refused_with_what_it_needs(one_answer):
    project, done = one_answer
    assert "This model was rejected" in report_of(project)
    assert "for every validation and test clip" in done.stderr
    assert "Add explained clips" in done.stderr


def test_a_worse_model_stays_challenger_until_the_gates_change(one_answer, tmp_path):
    project = copy_project(one_answer[0], tmp_path)
    client = Tracker(project).client
    result = register(project)
    assert (result.version, result.champion, result.is_new) == (2, 1, True)
    assert "It is worse: macro F1" in result.reason
    assert re.search("Version 2, .* was rejected.* It is worse", report_of(project))
    assert register(project) == replace(result, is_new=False)
    set_params(project, {"promotion.min_clips": 100})
    assert "Only 80 test clips" in register(project).reason
    assert roles(project)[2] == "challenger"
    client.delete_registered_model_alias("my-pitches", "champion")
    assert "The champion has been removed" in register(project).reason


def test_dvc_notices_a_replaced_video_and_an_edited_table(project):
    def stale():
        return "prepare" in json.loads(command("dvc", "status", "--json", cwd=project).stdout)

    assert not stale()
    shutil.copy(project / "sample/new/foul.mp4", project / "sample/videos/0001.mp4")
    assert stale()
    command("dvc", "repro", "prepare", cwd=project)
    assert not stale()
    with (project / "sample" / "annotations.csv").open("a") as table:
        table.write("new/ball.mp4,ball,the pitch was high\n")
    assert stale()


def test_bad_input_in_a_stage_exits_2_and_spares_the_champion(project):
    for video in sorted((project / "sample" / "videos").iterdir())[:200]:
        video.unlink()
    done = command("vidcodex", "run", cwd=project, status=2)
    assert "rows cannot be used" in done.stderr
    assert "Traceback" not in done.stderr
    assert "rows cannot be used" in vidcodex.Project(project).models().failure[1]
    assert vidcodex.load_model(project=project).labels == LABELS


def test_the_tables_that_need_no_video_are_made_without_it(project):
    shutil.rmtree(project / "sample" / "videos")
    cells = vidcodex.Project(project).ablate(text_only=True)
    assert set(cells["table"].str.partition(":")[0]) == {"Table 4", "Table 5", "Figure 4"}
    assert cells.set_index(["row", "measure"])["mean"]["MLP", "accuracy"] > 0.85

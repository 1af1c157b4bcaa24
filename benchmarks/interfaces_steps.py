"""A project's life, step by step. Each step names the floors that it cannot go below."""

import base64
import json
import shutil
import urllib.request
from pathlib import Path

import av
import pandas as pd
from interfaces_user import Needs, User, answers, free_port

from vidcodex.data.sample.animation import HEIGHT, WIDTH
from vidcodex.data.sample.generate import FPS, NO_LABEL, generate_sample

NEW_SHARE = 0.05  # Of the clips, which come after the first run.
SCORED_SHARE = 0.2
BATCH = f"{SCORED_SHARE:.0%} of the clips"
CLIPS_A_REQUEST = 20
CLIPS_FOR_EACH_IN_THE_LONG_ONE = 200

IGNORING = f"--set data.ignore_labels={NO_LABEL}"
PARAMS = f"params={{'data.ignore_labels': ['{NO_LABEL}']}}"
WHOLE_RUN: Needs = {"all libraries": 1, "Prefect": 1, "Ray": 1, "final fits": 1, "trials": 1}
CLIP_WORK = ("surveys", "phrases", "features")
SCORING: Needs = {"ONNX Runtime": 1, "features": SCORED_SHARE}


def live_through(user: User, *, clips: int, seed: int) -> None:
    data = user.folder / "data"
    generate_sample(data, clips=clips, seed=seed)
    table = pd.read_csv(data / "annotations.csv")
    videos = table["video"].unique()
    (user.folder / "batch").mkdir()
    for video in videos[: round(SCORED_SHARE * clips)]:
        shutil.copy(data / video, user.folder / "batch")
    parts = [data / video for video in videos[: max(clips // CLIPS_FOR_EACH_IN_THE_LONG_ONE, 1)]]
    _join(parts, user.folder / "clip.mp4")

    _before_a_project(user)
    user.place = user.folder / "project"
    first = table[~table["video"].isin(videos[: round(NEW_SHARE * clips)])]
    first.to_csv(data / "annotations.csv", index=False)
    work = dict.fromkeys(CLIP_WORK, 1 - NEW_SHARE)
    user.time("`run`, from nothing", "vidcodex run", WHOLE_RUN | work)
    table.to_csv(data / "annotations.csv", index=False)
    work = dict.fromkeys(CLIP_WORK, NEW_SHARE)
    user.time(f"`run`, with {NEW_SHARE:.0%} new clips", "vidcodex run", WHOLE_RUN | work)
    for steps in (_with_nothing_new, _scoring, _serving, _experiments, _registry):
        steps(user)


def _before_a_project(user: User) -> None:
    table, python_table = "data/annotations.csv", "'data/annotations.csv'"
    user.time("`--help`", "vidcodex --help", {})
    user.time("`check --text-only`", f"vidcodex check {table} --text-only", {"pandas": 1})
    needs: Needs = {"pandas": 1, "surveys": 1}
    user.time("`check`", f"vidcodex check {table}", needs)
    user.time_python("Python: `check`", f"vidcodex.check({python_table})", needs)

    needs = {"language libraries": 1, "phrases": 1}
    user.time("`discover`", f"vidcodex discover {table} --out concepts {IGNORING}", needs)
    user.empty_the_cache()
    user.time_python("Python: `discover`", f"vidcodex.discover({python_table}, {PARAMS})", needs)
    user.empty_the_cache()

    needs = {"pandas": 1, "DVC": 1}
    user.time(
        "`init`", f"vidcodex init project --preset fast --annotations {table} {IGNORING}", needs
    )
    user.time_python(
        "Python: `init`",
        f"vidcodex.init('other', annotations={python_table}, preset='fast')",
        needs,
    )


def _with_nothing_new(user: User) -> None:
    needs: Needs = {"DVC": 1, "MLflow": 1}
    user.time("`run`, with nothing new", "vidcodex run", needs)
    user.time_python("Python: `Project.run`, with nothing new", "vidcodex.Project().run()", needs)
    user.time("`dvc repro`, with nothing new", "dvc repro", {"DVC": 1})
    program = "from flows.retrain import retrain; retrain()"
    user.time_python("The retraining flow, with nothing new", program, needs | {"Prefect": 1})

    before = user.log.stat().st_size
    with user.serving(
        "`schedule`, until it waits",
        f"vidcodex schedule --cron '0 0 29 2 *' --port {free_port()}",
        {"Prefect": 1},
        is_ready=lambda: b"The next run is at" in user.log.read_bytes()[before:],
    ):
        pass


def _scoring(user: User) -> None:
    user.time(f"`score`, on {BATCH}", "vidcodex score ../batch --out scores.csv", SCORING)
    user.time_python(
        f"Python: `score`, on {BATCH}", "vidcodex.load_model().score('../batch')", SCORING
    )
    program = "from flows.score import score; score('../batch')"
    user.time_python(f"The scoring flow, on {BATCH}", program, SCORING | {"Prefect": 1})
    needs: Needs = {"ONNX Runtime": 1}
    user.time("`explain --html`", "vidcodex explain ../clip.mp4 --html clip.html", needs)
    user.time_python("Python: `explain`", "vidcodex.explain('../clip.mp4')", needs)


def _serving(user: User) -> None:
    url = f"http://127.0.0.1:{(port := free_port())}"
    with user.serving(
        "The pyfunc, until it is served",
        f"mlflow models serve -m models:/project@champion --env-manager local --port {port}",
        {"MLflow": 1, "ONNX Runtime": 1},
        is_ready=lambda: answers(f"{url}/ping"),
    ) as server:
        videos = sorted((user.folder / "batch").iterdir())
        with user.timing(f"The served pyfunc, on {BATCH}", server, {"features": SCORED_SHARE}):
            for start in range(0, len(videos), CLIPS_A_REQUEST):
                _request(f"{url}/invocations", videos[start : start + CLIPS_A_REQUEST])


def _experiments(user: User) -> None:
    user.time("`ablate --text-only`", "vidcodex ablate --text-only", {"all libraries": 1, "Ray": 1})
    user.time("`ablate`", "vidcodex ablate", {"all libraries": 1, "Ray": 1, "ablations": 1})
    retraining: Needs = {"training libraries": 1, "Ray": 1, "final fits": 1, "trials": 1}
    params = user.place / "params.yaml"
    params.write_text(params.read_text().replace("seed: 0", "seed: 1"))
    user.time("`dvc repro`, with another seed", "dvc repro", retraining)
    command = "mlflow run . --env-manager local -P gamma=0.9"
    user.time("`mlflow run`, with another γ", command, retraining | {"Prefect": 1})


def _registry(user: User) -> None:
    needs: Needs = {"MLflow": 1}
    user.time("`models`", "vidcodex models", needs)
    user.time_python("Python: `Project.models`", "vidcodex.Project().models()", needs)
    user.run("vidcodex promote 1")
    user.time("`promote`", "vidcodex promote 2", needs)
    user.time("`rollback`", "vidcodex rollback", needs)
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = f"vidcodex ui --port {port}"
    with user.serving("`ui`, until it answers", command, needs, is_ready=lambda: answers(url)):
        pass


def _request(url: str, videos: list[Path]) -> None:
    rows = [{"video": base64.b64encode(video.read_bytes()).decode()} for video in videos]
    body, headers = json.dumps({"dataframe_records": rows}), {"Content-Type": "application/json"}
    with urllib.request.urlopen(urllib.request.Request(url, body.encode(), headers)) as response:
        statuses = [record["status"] for record in json.load(response)["predictions"]]
    assert statuses == ["ok"] * len(videos), statuses


def _join(videos: list[Path], out: Path) -> None:
    with av.open(out, "w") as container:
        stream = container.add_stream("h264", rate=FPS, width=WIDTH, height=HEIGHT)
        for video in videos:
            with av.open(video) as source:
                for frame in source.decode(video=0):
                    container.mux(stream.encode(av.VideoFrame.from_image(frame.to_image())))
        container.mux(stream.encode())

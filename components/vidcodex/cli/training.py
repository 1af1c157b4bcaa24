"""Commands that train a project's model, and show its runs."""

import importlib
import json
from pathlib import Path
from typing import Annotated

import typer

import vidcodex
from vidcodex.cli.console import chatter_to
from vidcodex.cli.explanations import describe_score
from vidcodex.cli.options import Preset, Settings
from vidcodex.cli.text import describe_outcome, nearby, next_steps, say
from vidcodex.errors import InputError
from vidcodex.params import parse_settings
from vidcodex.stages import STAGES

AUTO = "auto"  # MLproject has to pass some value for each of its parameters.
Fixed = Annotated[str, typer.Option(metavar="NUMBER", help="Fix it, for this run alone.")]


def demo(
    folder: Annotated[Path, typer.Argument(help="Where to make the project.")] = Path("demo"),
    settings: Settings = None,
    preset: Preset = "fast",
) -> None:
    """Generate a synthetic data set, train on it, and explain five new clips."""
    from vidcodex.api import demo_project

    project = demo_project(folder, params=parse_settings(settings or []), preset=preset)
    outcome = project.run()
    with chatter_to(project.layout.log):
        model = vidcodex.load_model(project=project.folder)
        scores = model.score(nearby(project.layout.sample / "new"))
    say(
        "",
        *(line for score in scores for line in describe_score(score)),
        "",
        *describe_outcome(outcome),
        "          The sample is synthetic, so its figures say nothing about real video.",
        next_steps(project.folder, "score sample/new --out reports/scores.csv", "ui"),
    )


def run(
    lambda_: Annotated[
        str, typer.Option("--lambda", metavar="NUMBER", help="Fix it, for this run alone.")
    ] = AUTO,
    alpha: Fixed = AUTO,
    gamma: Fixed = AUTO,
    beta: Fixed = AUTO,
) -> None:
    """Retrain the project in this folder, and register the result as its champion."""
    given = {
        "concepts.lambda": lambda_,
        "concepts.alpha": alpha,
        "concepts.gamma": gamma,
        "train.beta": beta,
    }
    project = vidcodex.Project()
    texts = {name: text for name, text in given.items() if text != AUTO}
    numbers = project.params.updated(texts).flat()
    outcome = project.run({name: numbers[name] for name in texts})
    steps = next_steps(project.folder, "score CLIPS --out scores.csv", "ui")
    say("", *describe_outcome(outcome), steps)


def ablate(
    backbone: Annotated[
        list[str] | None, typer.Option(help="Compare it with the project's own. May be repeated.")
    ] = None,
    text_only: Annotated[bool, typer.Option("--text-only", help="Open no video.")] = False,
) -> None:
    """Make the CoDEX paper's tables on this project's validation clips, over three seeds."""
    project = vidcodex.Project()
    with chatter_to(project.layout.log):
        results = project.ablate(backbones=backbone or [], text_only=text_only)

    from vidcodex.reports.ablation_page import as_tables

    say(*(f"\n{title}\n{table.to_string()}" for title, table in as_tables(results).items()))
    say("", f"Report    {nearby(project.layout.ablation / 'tables.html')}")


def ui(port: Annotated[int, typer.Option(min=1, max=65535)] = 5000) -> None:
    """Serve the MLflow UI for this project, on this machine alone."""
    project = vidcodex.Project()

    from vidcodex.ops.tracking import serve_ui, tracking_uri

    if (uri := tracking_uri(project.folder)).startswith("http"):
        raise InputError("MLFLOW_TRACKING_URI names a server, which has its own UI. Open that.")
    say(f"Starting the MLflow UI at http://127.0.0.1:{port}. Stop it with Ctrl-C.")
    serve_ui(project.folder, uri, port=port)


def stage(name: Annotated[str, typer.Argument(help=", ".join(STAGES))]) -> None:
    """Run one stage of dvc.yaml. DVC calls this."""
    if name not in STAGES:
        raise InputError(f"There is no stage '{name}'. Choose from: {', '.join(STAGES)}.")
    project = vidcodex.Project()
    with chatter_to(project.layout.log):
        importlib.import_module(f"vidcodex.stages.{name}").run(project.layout, project.params)


def flow(fixed: str) -> None:
    """Run the retraining flow in this process, and print the version. `Project.run` calls this."""
    from vidcodex.project.flow_runner import run_flow

    layout = vidcodex.Project().layout
    with chatter_to(layout.log):
        version = run_flow(layout, json.loads(fixed))
    say(str(version))

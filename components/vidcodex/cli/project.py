"""Commands that train, schedule, upgrade and clean a project."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import vidcodex
from vidcodex.cli.console import describe_outcome, describe_score, nearby, next_steps, say
from vidcodex.cli.options import Preset, Settings
from vidcodex.errors import InputError
from vidcodex.utils.logs import output_to

AUTO = "auto"  # MLproject has to pass some value for each of its parameters.
Fixed = Annotated[str, Option(metavar="NUMBER", help="Fix it, for this run alone.")]
USES_FAST = "          It used the fast preset. `vidcodex init` takes a far stronger backbone."


def demo(
    folder: Annotated[Path, Argument(help="Where to make the project.")] = Path("demo"),
    settings: Settings = None,
    preset: Preset = "fast",
) -> None:
    """Generate a synthetic data set, train on it, and explain five new clips."""
    from vidcodex.api import demo_project
    from vidcodex.params import PRESETS, parse_settings

    project = demo_project(folder, params=parse_settings(settings or []), preset=preset)
    with output_to(project.layout.log):
        outcome, name = project.run(), project.params.registry.name
        model = vidcodex.load_model(f"models:/{name}/{outcome.version}", project=project.folder)
        scores = model.score(nearby(project.layout.sample / "new"))
    say(
        "",
        *(line for score in scores for line in describe_score(score)),
        "",
        *describe_outcome(outcome),
        "          The sample is synthetic, so its figures say nothing about real video.",
        *(
            [USES_FAST]
            if project.params.video.backbone == PRESETS["fast"]["video.backbone"]
            else []
        ),
        next_steps(project.folder, "score sample/new --out reports/scores.csv", "ui"),
    )


def run(
    lambda_: Annotated[
        str, Option("--lambda", metavar="NUMBER", help="Fix it, for this run alone.")
    ] = AUTO,
    alpha: Fixed = AUTO,
    gamma: Fixed = AUTO,
    beta: Fixed = AUTO,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Set it in params.yaml first. May be repeated."),
    ] = None,
) -> None:
    """Retrain the project in this folder, and promote the result if it passes the gates."""
    from vidcodex.params import parse_settings

    names = "concepts.lambda", "concepts.alpha", "concepts.gamma", "train.beta"
    given = zip(names, (lambda_, alpha, gamma, beta), strict=True)
    project = vidcodex.Project()
    texts = {name: text for name, text in given if text != AUTO}
    numbers = project.params.updated(texts).flat()
    with output_to(project.layout.log):
        outcome = project.run(
            {name: numbers[name] for name in texts}, params=parse_settings(settings or [])
        )
    steps = next_steps(project.folder, "score CLIPS --out scores.csv", "models")
    say("", *describe_outcome(outcome), steps)


def schedule(
    cron: Annotated[str, Option(help="When, in local time: '0 2 * * *' is 2 each night.")],
    port: Annotated[int, Option(min=1, max=65535, help="For Prefect's UI.")] = 4200,
) -> None:
    """Retrain the project in this folder on a schedule, until stopped."""
    vidcodex.Project().schedule(cron, port=port)


def upgrade() -> None:
    """Bring this project's files to this release. Edited ones are compared, copied and replaced."""
    updates = vidcodex.Project().upgrade()
    for update in updates:
        if update.backup:
            say(update.diff, f"Your {update.name} is kept as {nearby(update.backup)}", "")
    say(f"The project {'is now' if updates else 'was already'} up to date.")


def clean(
    keep: Annotated[
        int, Option(min=0, metavar="N", help="Keep this many of the newest versions.")
    ] = 5,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would go.")] = False,
) -> None:
    """Free disk. A version with an alias stays, and so does the one that rollback needs."""
    cleaning = vidcodex.Project().clean(keep=keep, dry_run=dry_run)
    numbers = ", ".join(map(str, cleaning.versions)) or "none"
    say(
        f"{'Would remove' if dry_run else 'Removed'} versions: {numbers}",
        f"{'Would free' if dry_run else 'Freed'} {sum(cleaning.freed_bytes.values()) / 1e6:.1f} MB",
        *(f"{size / 1e6:9.1f} MB  {kind}" for kind, size in cleaning.freed_bytes.items() if size),
    )


def ablate(
    backbone: Annotated[
        list[str] | None, Option(help="Compare it with the project's own. May be repeated.")
    ] = None,
    text_only: Annotated[bool, Option("--text-only", help="Open no video.")] = False,
) -> None:
    """Make the CoDEX paper's tables on this project's validation clips, over three seeds."""
    project = vidcodex.Project()
    with output_to(project.layout.log):
        results = project.ablate(backbones=backbone or [], text_only=text_only)

    from vidcodex.reports.ablation_page import as_tables

    say(*(f"\n{title}\n{table.to_string()}" for title, table in as_tables(results).items()))
    say("", f"Report    {nearby(project.layout.ablation / 'tables.html')}")


def ui(port: Annotated[int, Option(min=1, max=65535)] = 5000) -> None:
    """Serve the MLflow UI for this project, on this machine alone."""
    project = vidcodex.Project()

    from vidcodex.ops.addresses import tracking_uri
    from vidcodex.ops.mlflow.tracking import serve_ui

    if (uri := tracking_uri(project.folder)).startswith("http"):
        raise InputError("MLFLOW_TRACKING_URI names a server, which has its own UI. Open that.")
    say(f"Starting the MLflow UI at http://127.0.0.1:{port}. Stop it with Ctrl-C.")
    serve_ui(project.folder, uri, port=port)


def stage(name: Annotated[str, Argument(help="As dvc.yaml names it.")]) -> None:
    """Run one stage of dvc.yaml. DVC calls this."""
    from vidcodex.pipeline.runner import require_stage, run_stage
    from vidcodex.utils.processes import end_with_parent

    require_stage(name)
    end_with_parent()
    project = vidcodex.Project()
    with output_to(project.layout.log):
        run_stage(project.layout, name)

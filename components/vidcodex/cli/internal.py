"""Commands that a run's own processes call. Each ends with whoever started it."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

import vidcodex
from vidcodex import relay
from vidcodex.cli.console import chatter_to
from vidcodex.errors import InputError
from vidcodex.stages import STAGES


def stage(name: Annotated[str, typer.Argument(help=", ".join(STAGES))]) -> None:
    """Run one stage of dvc.yaml. DVC calls this."""
    if name not in STAGES:
        raise InputError(f"There is no stage '{name}'. Choose from: {', '.join(STAGES)}.")

    from vidcodex.processes import end_with_parent
    from vidcodex.project.faults import naming_a_full_disk
    from vidcodex.stages.runner import run_stage

    end_with_parent()
    project = vidcodex.Project()
    with naming_a_full_disk(project.folder), chatter_to(project.layout.log):
        run_stage(project.layout, name)


def pipeline() -> None:
    """Run DVC for the parent."""
    _end_with_listener()

    from vidcodex.ops.dvc import worker

    worker.serve()


def flow(fixed: str) -> None:
    """Run the retraining flow, and answer with its ruling."""
    _end_with_listener()

    from vidcodex.project.flow_runner import run_flow

    layout = vidcodex.Project().layout
    with chatter_to(layout.log):
        ruling = run_flow(layout, json.loads(fixed))
    relay.answer(asdict(ruling))


def serve(cron: Annotated[str, typer.Option()], own_server: bool = False) -> None:
    """Serve the retraining flow on a schedule."""
    _end_with_listener()

    from vidcodex.project import schedule

    project = vidcodex.Project()
    with chatter_to(project.layout.log):
        schedule.serve(project.layout, project.params.registry.name, cron, own_server=own_server)


def _end_with_listener() -> None:
    from vidcodex.processes import end_with_parent

    end_with_parent(relay.listening_parent())

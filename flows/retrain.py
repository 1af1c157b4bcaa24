"""Retrain the project: a task for each stage of dvc.yaml, then registration and promotion."""

from vidcodex import Project  # First, since it switches off Prefect's analytics.

# isort: split
from collections.abc import Callable
from typing import Any

from prefect import flow, task
from prefect.artifacts import create_markdown_artifact


@flow
def retrain(folder: str = ".", fixed: dict[str, bool | float | str] | None = None) -> Any:
    """`fixed` sets parameters, such as train.beta, for this run alone."""
    project = Project(folder)
    try:
        with project.retraining(fixed) as stages:
            step("pull", project.pull)
            for stage in stages:
                step(stage, project.reproduce, stage)
            step("push", project.push)
            return step("register", project.register)
    finally:
        create_markdown_artifact(project.summary(), key="retraining")


def step(name: str, work: Callable[..., Any], *arguments: str) -> Any:
    """Run a task. If it may pass another time, as after a lost worker, try twice more."""
    return task(work).with_options(
        name=name,
        retries=2,
        retry_delay_seconds=[3, 30],
        retry_condition_fn=lambda task, task_run, state: Project.is_transient(state.data),
    )(*arguments)

"""Retrain the project: a task for each stage of dvc.yaml, then registration."""

from vidcodex import Project  # First, since it switches off Prefect's analytics.

# isort: split
from prefect import flow, task


@flow
def retrain(folder: str = ".", fixed: dict[str, bool | float | str] | None = None) -> int:
    """Give the champion's version. `fixed` sets parameters, such as train.beta, for this run."""
    project = Project(folder)
    with project.retraining(fixed) as stages:
        for stage in stages:
            task(project.reproduce).with_options(name=stage)(stage)
        return task(project.register)()

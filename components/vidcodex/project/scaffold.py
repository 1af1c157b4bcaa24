"""Make a project from the template files. No file of the user's is overwritten or copied."""

import io
import re
import sysconfig
from collections.abc import Mapping
from pathlib import Path

from ruamel.yaml import YAML

from vidcodex.errors import InputError
from vidcodex.features.validate import require_usable_backbone
from vidcodex.params import Params, assign, read_params
from vidcodex.pipeline.layout import Layout
from vidcodex.project.gitignore import keep_out_of_git
from vidcodex.project.upgrade import MANAGED, TEMPLATE, write_managed_files
from vidcodex.utils.files import atomic_write, write_text

OWN = ("params.yaml", "curation.yaml", "splits.csv", "vidcodex.json", "build", *MANAGED)


def create_project(folder: Path, params: Params, *, own_files: Mapping[str, str] = {}) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the project.")
    require_plain_path(folder)
    # DVC empties a stage's outputs before it runs, so those must not be the user's either.
    results = (f"reports/{name}" for name in ("metrics.json", "report.html", "plots", "ablation"))
    if taken := [name for name in (*OWN, *own_files, *results) if (folder / name).exists()]:
        raise InputError(f"{folder} already holds {', '.join(taken)}. Choose another folder.")

    from vidcodex.ops.dvc import initialise

    layout = Layout(folder)
    folder.mkdir(parents=True, exist_ok=True)
    initialise(folder)
    write_managed_files(layout, params.registry.name)
    layout.curation.write_bytes((TEMPLATE / "curation.yaml").read_bytes())
    for name, text in own_files.items():
        (folder / name).write_text(text, encoding="utf-8", newline="")
    keep_out_of_git(folder, params)
    link_launcher(layout)
    write_text(layout.params, _params_text(params, like=TEMPLATE / "params.yaml"))


def require_plain_path(folder: Path) -> None:
    """MLflow and Prefect put it in a database's URL, and would open one somewhere else."""
    if odd := re.search(r"\?|%[0-9a-fA-F]{2}", str(folder)):
        raise InputError(f"A project's path cannot hold '{odd[0]}'. Rename or move {folder}.")


def link_launcher(layout: Layout) -> None:
    """Let `dvc repro` and `mlflow run` find this installation when no environment is active."""
    with atomic_write(layout.launcher) as draft:
        draft.symlink_to(Path(sysconfig.get_path("scripts")) / "vidcodex")


def model_name(folder: Path) -> str:
    """Name a project's model after its folder, so that projects can share a registry."""
    return re.sub(r"[^\w.-]+", "-", folder.name) or "vidcodex"


def set_params(layout: Layout, values: Mapping[str, object]) -> None:
    """Save values in a project's params.yaml, as `init` would have. A bad one changes nothing."""
    params = (before := read_params(layout.params)).fixing(values)
    if params.video != before.video:
        require_usable_backbone(params.video, layout.root)
    write_text(layout.params.resolve(), _params_text(params, like=layout.params))


def _params_text(params: Params, *, like: Path) -> str:
    """Give the file `like`, comments and all, with the values that differ from its own."""
    yaml, own = YAML(), read_params(like).flat()
    yaml.width = 1000
    tree = yaml.load(like)
    assign(tree, {name: value for name, value in params.flat().items() if value != own[name]})
    yaml.dump(tree, text := io.StringIO())
    return text.getvalue()

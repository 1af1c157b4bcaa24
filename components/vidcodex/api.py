"""What Python programs and flows call. Each function imports what it needs, so all start fast."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vidcodex.concepts.curation import Curation, read_curation
from vidcodex.errors import InputError
from vidcodex.files import PathLike
from vidcodex.params import SAMPLE, preset_params
from vidcodex.project.project import Project
from vidcodex.project.scaffold import create_project, model_name

if TYPE_CHECKING:
    from vidcodex.concepts.vocabulary import Vocabulary
    from vidcodex.scoring.bundle import Bundle
    from vidcodex.scoring.explanation import Explanation

__all__ = ["Project", "check", "demo_project", "discover", "explain", "init", "load_model"]

Settings = Mapping[str, object] | None


def check(
    table: PathLike,
    *,
    videos: PathLike | None = None,
    text_only: bool = False,
    params: Settings = None,
    preset: str = "fast",
) -> dict[str, Any]:
    """Say what a run would read from the table, and which rows it would leave out."""
    from vidcodex.dataset.usable import usable_annotations

    folder = None if text_only else _folder_of_videos(videos) if videos else Path(table).parent
    return usable_annotations(Path(table), folder, preset_params(preset, params).data).summary()


def discover(
    table: PathLike,
    *,
    out: PathLike | None = None,
    curation: PathLike | None = None,
    params: Settings = None,
    preset: str = "fast",
) -> "Vocabulary":
    """Find the concepts in the rows not marked val or test. `out` gets their files and page."""
    from vidcodex.concepts.phrases import find_phrases
    from vidcodex.dataset.clean import read_annotations, require_usable
    from vidcodex.stages.concepts import TABLES_WRITTEN, make_vocabulary

    if out is not None and Path(table).resolve() in [
        Path(out).resolve() / n for n in TABLES_WRITTEN
    ]:
        raise InputError(f"Discovery would write over {table}. Name another folder for its output.")
    chosen = preset_params(preset, params)
    corrections = read_curation(Path(curation)) if curation else Curation()
    data = read_annotations(Path(table), chosen.data)
    require_usable(data)
    clips, folder = data.clips(), None if out is None else Path(out)
    phrases = find_phrases(clips, data.explanations(), chosen.phrases)
    return make_vocabulary(
        phrases, clips, data.ledger(), chosen.concepts, curation=corrections, out=folder
    )


def init(
    folder: PathLike,
    *,
    annotations: PathLike,
    videos: PathLike | None = None,
    params: Settings = None,
    preset: str = "fast",
) -> Project:
    """Make a project for a table. The table and its videos stay where they are."""
    from vidcodex.dataset.clean import read_annotations

    root = Path(folder).resolve()
    places = {"data.annotations": _place(annotations, root)}
    if videos is not None:
        places["data.videos"] = _place(_folder_of_videos(videos), root)
    chosen = preset_params(preset, {"registry.name": model_name(root), **(params or {}), **places})
    read_annotations(Path(annotations), chosen.data)  # A table that is refused leaves no project.
    create_project(root, chosen)
    return Project(root)


def demo_project(folder: PathLike, *, params: Settings = None, preset: str = "fast") -> Project:
    """Make a project for the generated sample, or open the one that is there."""
    root = Path(folder).resolve()
    if not (root / "params.yaml").exists():
        if (root / "sample").exists():
            raise InputError(f"{root} already holds sample. Choose another folder.")
        settings = {"registry.name": model_name(root), **(params or {})}
        create_project(root, preset_params(preset, settings))
    elif params or preset != "fast":
        raise InputError(
            f"{root} is a project already. Edit its params.yaml, or name a new folder."
        )
    project = Project(root)
    if project.params.data.annotations != SAMPLE:
        raise InputError(f"{root} is a project for other data. Choose another folder.")
    return project


def load_model(ref: PathLike | None = None, *, project: PathLike = ".") -> "Bundle":
    """Load a bundle folder or an MLflow model URI. The default is the project's champion."""
    from vidcodex.scoring.bundle import Bundle

    if ref is not None and not str(ref).startswith(("models:/", "runs:/")):
        return Bundle(Path(ref))
    uri = str(ref or Project(project).champion)

    from vidcodex.ops.registry import fetch_bundle

    return Bundle(fetch_bundle(Path(project).resolve(), uri))


def explain(
    video: PathLike,
    *,
    model: "PathLike | Bundle | None" = None,
    fix: Mapping[str, bool] | None = None,
    html: PathLike | None = None,
) -> "Explanation":
    """Explain one clip. `fix` corrects concepts, by name or id, and `html` gets a page."""
    from vidcodex.scoring.bundle import Bundle

    if html is not None and Path(html).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Cannot write the page to {html}. Name a file that ends in .html.")
    bundle = model if isinstance(model, Bundle) else load_model(model)
    explanation = bundle.explain(video, fix=fix)
    if html is not None and explanation.frames:
        from vidcodex.reports.clip_page import write_clip_page

        write_clip_page(Path(html), explanation)
    return explanation


def _folder_of_videos(videos: PathLike) -> Path:
    if not Path(videos).is_dir():
        raise InputError(f"There is no folder of videos at {videos}.")
    return Path(videos)


def _place(path: PathLike, project: Path) -> str:
    """Write a path so that it survives a move of the project."""
    absolute = Path(path).parent.resolve() / Path(path).name  # A linked table keeps its own folder.
    return str(absolute.relative_to(project) if absolute.is_relative_to(project) else absolute)

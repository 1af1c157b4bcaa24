"""What Python programs and flows call. Each function imports what it needs, so all start fast."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from vidcodex.concepts.curation import Curation, read_curation
from vidcodex.errors import InputError
from vidcodex.params import DEMO, SAMPLE, preset_params
from vidcodex.pipeline.definition import FATES
from vidcodex.pipeline.places import remember, spell
from vidcodex.project.project import Project
from vidcodex.project.scaffold import create_project, model_name
from vidcodex.utils.files import PathLike, videos_beside

if TYPE_CHECKING:
    import pandas as pd

    from vidcodex.concepts.vocabulary import Vocabulary
    from vidcodex.data.formats import Source
    from vidcodex.data.validate import Check
    from vidcodex.scoring.batch import Summary
    from vidcodex.scoring.bundle import Bundle
    from vidcodex.scoring.explanation import Explanation
    from vidcodex.scoring.inputs import Inputs, Options
    from vidcodex.utils.onnx_runtime import Device

__all__ = ["Project", "check", "demo_project", "discover", "explain", "init", "load_model", "score"]

SAVED_TABLE = "annotations.csv"

Settings = Mapping[str, object] | None
type Table = PathLike | pd.DataFrame  # A path is a table file, or a folder of tables or of clips.


def check(
    table: Table,
    *,
    videos: PathLike | None = None,
    text_only: bool = False,
    preview: PathLike | None = None,
    rows: Iterable[int] = (),
    params: Settings = None,
    preset: str = "default",
) -> Check:
    """Say what a run would make of a table, and what is wrong with it.

    Args:
        table: A folder with a subfolder of clips for each label, a table file, a folder of
            tables, or a DataFrame.
        videos: The folder that its paths start from. Default: the table's, or the current one.
        text_only: Open no video.
        preview: An HTML file to write, of clips as the model will see them.
        rows: The rows to preview. Default: one of each label.
        params: Values by dotted name, such as `{"video.frames": 32}`, on top of the preset's.
        preset: "default", "fast", "accurate" or "paper".

    Returns:
        The clips by label and split, the rows left out, and what would stop a run.

    Raises:
        InputError: The table cannot be read, or a parameter is not valid.
    """
    from vidcodex.data.validate import usable_annotations
    from vidcodex.project.check import check_data

    chosen, source = preset_params(preset, params), _source(table)
    folder = None if text_only else _folder_of_videos(source, videos or chosen.data.videos)
    data = usable_annotations(source, folder, chosen.data)
    return check_data(data, folder, chosen, preview=preview, rows=list(rows))


def discover(
    table: Table,
    *,
    out: PathLike | None = None,
    curation: PathLike | None = None,
    params: Settings = None,
    preset: str = "default",
) -> Vocabulary:
    """Find the concepts in the explanations of the rows not marked val or test. Open no video.

    Args:
        table, params, preset: As for `check`.
        out: A folder for the vocabulary's files and its page.
        curation: A curation.yaml to apply.

    Returns:
        The concepts, and which of them each clip holds.

    Raises:
        InputError: Too few rows can be used, or no statement recurs often enough.
    """
    from vidcodex.concepts.phrases import find_phrases
    from vidcodex.data.clean import read_annotations
    from vidcodex.data.validate import require_usable
    from vidcodex.pipeline.concepts import make_vocabulary

    source = _source(table)
    if out is not None and isinstance(source, Path):
        written = [Path(out).resolve() / name for name in ("", *(path.name for path in FATES))]
        if source.resolve() in written:
            raise InputError(
                f"Discovery would write over {table}. Name another folder for its output."
            )
    chosen = preset_params(preset, params)
    corrections = read_curation(Path(curation)) if curation else Curation()
    data = read_annotations(source, chosen.data)
    require_usable(data, for_training=False)
    clips, folder = data.clips(), None if out is None else Path(out)
    phrases = find_phrases(clips, data.explanations(), chosen.phrases)
    return make_vocabulary(
        phrases,
        clips,
        data.ledger(),
        chosen.concepts,
        curation=corrections,
        entailment=chosen.phrases.entailment,
        out=folder,
    )


def init(
    folder: PathLike,
    *,
    annotations: Table,
    videos: PathLike | None = None,
    params: Settings = None,
    preset: str = "default",
) -> Project:
    """Make a project for label folders or a table. Both stay where they are, as do the videos.

    Args:
        folder: Where to make the project.
        annotations: As `table` for `check`. A DataFrame is saved as annotations.csv.
        videos, params, preset: As for `check`.

    Raises:
        InputError: The table cannot be read, the backbone cannot be used, or `folder` holds files
            that would be overwritten.
    """
    from vidcodex.data.clean import read_annotations
    from vidcodex.data.table import as_csv
    from vidcodex.features.validate import require_usable_backbone

    root, source = Path(folder).resolve(), _source(annotations)
    is_file = isinstance(source, Path)
    places = {"data.annotations": spell(source, root) if is_file else SAVED_TABLE}
    videos = videos or preset_params(preset, params).data.videos
    if videos is not None or not is_file:
        places["data.videos"] = spell(_folder_of_videos(source, videos), root)
    chosen = preset_params(preset, {"registry.name": model_name(root), **(params or {}), **places})
    # What is refused leaves no project.
    read_annotations(source, chosen.data, videos=_folder_of_videos(source, videos))
    require_usable_backbone(chosen.video, root)
    own_files = {} if is_file else {SAVED_TABLE: as_csv(source, chosen.data.columns)}
    create_project(root, chosen, own_files=own_files)
    for place in places.values():
        remember(root, place)
    return Project(root)


def demo_project(folder: PathLike, *, params: Settings = None, preset: str = "fast") -> Project:
    """Make a project for the generated sample, or open the one that is there."""
    root = Path(folder).resolve()
    if not (root / "params.yaml").exists():
        if (root / "sample").exists():
            raise InputError(f"{root} already holds sample. Choose another folder.")
        settings = {"registry.name": model_name(root), **(DEMO if preset == "fast" else {})}
        create_project(root, preset_params(preset, {**settings, **(params or {})}))
    elif params or preset != "fast":
        raise InputError(
            f"{root} is a project already. Edit its params.yaml, or name a new folder."
        )
    project = Project(root)
    if project.params.data.annotations != SAMPLE:
        raise InputError(f"{root} is a project for other data. Choose another folder.")
    return project


def load_model(
    ref: PathLike | None = None,
    *,
    project: PathLike = ".",
    device: Device = "auto",
    local: bool = False,
) -> Bundle:
    """Load a model to score with.

    Args:
        ref: A bundle folder, `models:/NAME@ALIAS` or `models:/NAME/VERSION`. Default: champion.
        project: The project whose registry to ask, unless MLFLOW_TRACKING_URI names another.
        device: What runs the backbone. "cuda" fails if it cannot, and "auto" falls back to "cpu".
        local: Score on this machine, even if RAY_ADDRESS names a cluster.

    Raises:
        InputError: There is no such model, or it is damaged or of a later format.
    """
    from vidcodex.ops.addresses import ray_address
    from vidcodex.ops.mlflow.bundles import fetch_bundle
    from vidcodex.scoring.bundle import Bundle

    if ref is None or str(ref).startswith(("models:/", "runs:/")):
        ref = fetch_bundle(Path(project).resolve(), str(ref or Project(project).champion))
    if local or not ray_address():
        return Bundle(Path(ref), device=device)

    from vidcodex.ops.ray.data import ClusterScorer

    return Bundle(Path(ref), device=device, remote_scorer=ClusterScorer)


def score(
    inputs: Inputs,
    out: PathLike,
    *,
    model: PathLike | Bundle | None = None,
    device: Device = "auto",
    update: bool = False,
    html: PathLike | None = None,
    **options: Unpack[Options],
) -> Summary:
    """Give each clip a label and its reasons, in a file. After a kill, this does what is left.

    Args:
        inputs: Videos, folders of them, tables of clips, URLs such as s3://clips/, or a DataFrame.
        out: A .jsonl, .csv or .parquet file.
        model, device: As `ref` and `device` for `load_model`. A loaded model will do.
        update: Keep the last update's records, and score only what has changed.
        html: A page to write, of the least certain clips.
        **options: `videos`, the folder that a table's paths start from. `window_s` and `step_s`,
            to cut each clip into windows.

    Returns:
        The counts by status and label. A clip that cannot be read gets the status `error`.

    Raises:
        InputError: `out` holds something other than scores, another job is writing it, or an
            update finds no clip at all, as on a share that is not mounted.
    """
    from vidcodex.video.isolation import start_decoder

    start_decoder()

    from vidcodex.scoring.bundle import Bundle
    from vidcodex.scoring.records import require_writable
    from vidcodex.video.sources import locate

    require_writable(locate(out))
    if html is not None:
        from vidcodex.reports.clip_pages import write_review_page
        from vidcodex.reports.page import page_path

        html = page_path(html)
    bundle = model if isinstance(model, Bundle) else load_model(model, device=device)
    summary = bundle.score_to_file(inputs, out, update=update, **options)
    if html is not None:
        write_review_page(Path(html), summary, bundle.manifest.sampling)
    return summary


def explain(
    video: PathLike,
    *,
    model: PathLike | Bundle | None = None,
    device: Device = "auto",
    fix: Mapping[str, bool] | None = None,
    html: PathLike | None = None,
) -> Explanation:
    """Give one clip's label, and the concepts behind it.

    Args:
        video: A file or a URL.
        model, device: As for `score`.
        fix: Concepts, by name or id, to take as present or absent before deciding again.
        html: A page to write, with the clip's frames.

    Returns:
        The record as `score`, and with `fix`, the one from before as `uncorrected`.

    Raises:
        InputError: The model has no concept that `fix` names.
    """
    from vidcodex.video.isolation import start_decoder

    start_decoder()

    from vidcodex.scoring.bundle import Bundle

    bundle = model if isinstance(model, Bundle) else load_model(model, device=device, local=True)
    explanation = bundle.explain(video, fix=fix)
    if html is not None and explanation.frames:
        from vidcodex.reports.clip_pages import write_clip_page
        from vidcodex.reports.page import page_path

        write_clip_page(page_path(html), explanation)
    return explanation


def _source(table: Table) -> Source:
    return Path(table) if isinstance(table, str | os.PathLike) else table


def _folder_of_videos(table: Source, videos: PathLike | None) -> Path:
    if videos is None:
        return videos_beside(table) if isinstance(table, Path) else Path()
    if not Path(videos).is_dir():
        raise InputError(f"There is no folder of videos at {videos}.")
    return Path(videos)

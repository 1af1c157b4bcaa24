"""Read, clean and split the table. Only `evaluate` and the gates read the test labels' file."""

import os
import shutil
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd
from filelock import FileLock

from vidcodex.concepts.curation import read_curation, read_descriptions
from vidcodex.data.annotations import CLIP_KEY, NO_ROW, Annotations
from vidcodex.data.formats import table_files
from vidcodex.data.recordings import SHARED
from vidcodex.data.sample.generate import NO_LABEL, generate_sample
from vidcodex.data.split import label_names
from vidcodex.data.suggestions import warn_if_filled_in
from vidcodex.data.validate import require_usable, usable_annotations
from vidcodex.params import SAMPLE, Params
from vidcodex.pipeline.definition import STAGES
from vidcodex.pipeline.layout import Layout
from vidcodex.pipeline.splits import store_splits, stored_splits
from vidcodex.utils.files import write_json

HASHES = ["sha256", "footage"]  # Of a clip's file, and of its coded frames.


def prepare(layout: Layout, params: Params) -> None:
    data = read_data(layout, params, with_videos=True)
    require_usable(data)
    store_splits(layout, data.splits)
    clips = data.clips(also=HASHES)
    warn_if_filled_in(layout.explain_next)
    # A misspelled label should not wait for the slow stages.
    curation = read_curation(layout.curation)
    read_descriptions(curation, label_names(clips), ignored=params.data.ignore_labels)
    layout.rows.parent.mkdir(parents=True, exist_ok=True)
    data.ledger().to_parquet(layout.rows)
    is_test = clips["split"] == "test"
    clips[[*CLIP_KEY, *HASHES]].to_parquet(layout.footage)
    data.copies.to_parquet(layout.copies)
    clips.drop(columns=HASHES).assign(label=clips["label"].mask(is_test)).to_parquet(layout.clips)
    clips.loc[is_test, ["label"]].to_parquet(layout.test_labels)
    data.explanations().to_parquet(layout.explanations)

    table, videos = layout.table(params.data), layout.videos(params.data)
    _watch(layout, "table", table_files(table))
    if in_folders := data.rows["video"][data.rows["row"] == NO_ROW].tolist():
        # The registry tells one version's data from another's by what this folder holds.
        write_json(layout.watched / "table/folders.json", in_folders)
    _watch(layout, "splits", [layout.splits])
    _watch(layout, "videos", [videos / name for name in clips["video"].unique()])
    write_json(layout.versions, {name: stage.version.resolve() for name, stage in STAGES.items()})
    write_json(layout.fixed, {})  # A run fills it in, if it fixes any parameters.


def labelled_clips(layout: Layout) -> pd.DataFrame:
    """Give the clips with their test labels and content hashes."""
    clips = pd.read_parquet(layout.clips).fillna(pd.read_parquet(layout.test_labels))
    return clips.join(pd.read_parquet(layout.footage)[HASHES])


def read_data(layout: Layout, params: Params, *, with_videos: bool) -> Annotations:
    if params.data.annotations == SAMPLE:
        params = params.updated({"data.ignore_labels": [NO_LABEL, *params.data.ignore_labels]})
        with FileLock(layout.locks / "sample"):
            if not layout.sample.exists():
                generate_sample(layout.sample)
    videos = layout.videos(params.data) if with_videos else None
    recorded = stored_splits(layout, params)
    data = usable_annotations(layout.table(params.data), videos, params.data, recorded=recorded)
    if params.data.annotations == SAMPLE:  # Its clips share a backdrop, and are each drawn afresh.
        return replace(data, notes=tuple(n for n in data.notes if not n.text.startswith(SHARED)))
    return data


def _watch(layout: Layout, name: str, targets: Iterable[Path]) -> None:
    """Make links to files outside the project into outputs, so that DVC sees those files change.

    Listing the videos' folder as a dependency would fail when the project is inside it, and hash
    files that the table never names.
    """
    shutil.rmtree(folder := layout.watched / name, ignore_errors=True)
    folder.mkdir(parents=True)
    root = Path(os.path.relpath(layout.root.resolve(), folder.resolve()))
    for number, target in enumerate(targets):
        is_inside = target.is_relative_to(layout.root)  # Then the link moves with the project.
        # DVC stops at a link that leads nowhere, and its error shows only this name.
        (folder / f"{number}-{target.name[-50:]} (if missing, use vidcodex run)").symlink_to(
            root / target.relative_to(layout.root) if is_inside else target.absolute()
        )

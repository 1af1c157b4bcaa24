"""The splits that a project has stored: in splits.csv, or else in what its last run left."""

import logging
import tempfile
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd

from vidcodex.data.blocks import block_length
from vidcodex.data.clean import read_annotations
from vidcodex.data.split_file import (
    AFRESH,
    COLUMNS,
    content_id,
    merged,
    no_splits,
    read_splits,
    write_splits,
)
from vidcodex.errors import InputError
from vidcodex.ops.addresses import has_registry
from vidcodex.params import DataParams, Params
from vidcodex.pipeline.layout import Layout
from vidcodex.utils.files import value_hash

GOLDEN_RATIO = (5**0.5 - 1) / 2

log = logging.getLogger(__name__)


def stored_splits(layout: Layout, params: Params) -> pd.DataFrame:
    """Give what splits.csv holds, or will hold once it is restored or the project is upgraded."""
    if found := [read_splits(p) for p in (layout.splits, layout.splits_backup) if p.exists()]:
        return found[0] if found[0].empty else reduce(merged, found)
    if not layout.dvc_lock.exists() or b"clips.parquet" not in layout.dvc_lock.read_bytes():
        return no_splits()
    for find in (_in_build, _in_registry, _by_released_rule):
        if (clips := find(layout, params)) is not None:
            return _as_entries(clips, params.data)
    raise InputError(
        f"{layout.splits} has gone, so a run could train on earlier test clips. Restore it, and "
        f"commit it with dvc.lock.\n{AFRESH} That is: {','.join(COLUMNS)}"
    )


def store_splits(layout: Layout, splits: pd.DataFrame) -> None:
    for path in (layout.splits, layout.splits_backup):
        write_splits(path, splits)


def restore_splits(layout: Layout, params: Params) -> None:
    """Write a missing splits.csv, before a run replaces the build that it may come from."""
    if layout.splits_backup.exists():
        log.warning("%s had gone, and is restored. %s", layout.splits.name, AFRESH)
    store_splits(layout, stored_splits(layout, params))


def _as_entries(clips: pd.DataFrame, params: DataParams) -> pd.DataFrame:
    is_own_group = clips["group"] != clips["video"]
    is_cut = (clips.groupby("video")["split"].transform("nunique") > 1) & ~is_own_group
    return clips.assign(
        marked="train",  # 0.1.0 drew test clips from rows with this mark, which must move none.
        group=clips["group"].where(is_own_group, ""),
        block_s=np.where(is_cut, params.block_s or block_length(clips) or np.nan, np.nan),
        copy_of="",
        content=content_id(clips["sha256"]) if "sha256" in clips else "",
    )[COLUMNS]


def _in_build(layout: Layout, params: Params) -> pd.DataFrame | None:
    from vidcodex.ops.dvc import last_output

    clips, footage = (last_output(layout.root, path) for path in (layout.clips, layout.footage))
    if not (clips and footage):
        return None
    return pd.read_parquet(clips).join(pd.read_parquet(footage)["sha256"])


def _in_registry(layout: Layout, params: Params) -> pd.DataFrame | None:
    if not has_registry(layout.root):
        return None

    from vidcodex.ops.mlflow.preflight import require_reachable
    from vidcodex.ops.mlflow.tracking import Tracker
    from vidcodex.ops.mlflow.versions import Versions

    require_reachable(layout.root)
    versions = Versions(Tracker(layout.root, params.registry.name))
    with tempfile.TemporaryDirectory() as scratch:
        for version in reversed(versions.all()):
            if clips := versions.artifact(version, layout.clips.name, Path(scratch)):
                return pd.read_parquet(clips)
    return None


def _by_released_rule(layout: Layout, params: Params) -> pd.DataFrame | None:
    """Release 0.1.0 drew them by a hash of each group, or of a path as the table spelled it."""
    if layout.stamp.exists():
        return None
    log.warning(
        "The last run's build and models are not here, so its test clips are worked out from the "
        "table. If paths or marks have changed since, first type `dvc pull`, and delete %s and %s.",
        *(path.relative_to(layout.root) for path in (layout.splits, layout.splits_backup)),
    )
    table, videos = layout.table(params.data), layout.videos(params.data)
    clips = (data := read_annotations(table, params.data, videos=videos)).clips()
    if (clips["split"] == "test").any():
        return clips
    lot = clips["group"].map(lambda group: int(value_hash(group)[:8], 16) / 16**8)
    if data.block_s:
        blocks = clips["clip_start_s"].fillna(0) // data.block_s
        lot = (lot + blocks.where(clips["group"] == clips["video"], 0) * GOLDEN_RATIO) % 1
    is_drawn = (clips["split"] == "train") & (lot >= 1 - params.data.test_share)
    return clips.assign(split=clips["split"].mask(is_drawn, "test"))

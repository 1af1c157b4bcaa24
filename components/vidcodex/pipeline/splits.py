"""The splits that a project has stored: in splits.csv, or as release 0.1.0 drew them."""

import logging

import numpy as np
import pandas as pd

from vidcodex.data.blocks import block_length
from vidcodex.data.clean import read_annotations
from vidcodex.data.split_file import (
    AFRESH,
    COLUMNS,
    content_id,
    no_splits,
    read_splits,
    write_splits,
)
from vidcodex.errors import InputError
from vidcodex.params import DataParams
from vidcodex.pipeline.layout import Layout
from vidcodex.utils.files import value_hash

GOLDEN_RATIO = (5**0.5 - 1) / 2

log = logging.getLogger(__name__)


def stored_splits(layout: Layout, params: DataParams) -> pd.DataFrame:
    """Give what splits.csv holds, or will hold once it is restored or the project is upgraded."""
    for path in (layout.splits, layout.splits_backup):
        if path.exists():
            return read_splits(path)
    if not layout.dvc_lock.exists() or b"clips.parquet" not in layout.dvc_lock.read_bytes():
        return no_splits()
    if not layout.stamp.exists() or layout.clips.exists():
        return _last_splits(layout, params)
    raise InputError(
        f"{layout.splits} has gone, so a run could train on earlier test clips. Restore it, and "
        f"commit it with dvc.lock.\n{AFRESH} That is: {','.join(COLUMNS)}"
    )


def store_splits(layout: Layout, splits: pd.DataFrame) -> None:
    for path in (layout.splits, layout.splits_backup):
        write_splits(path, splits)


def restore_splits(layout: Layout, params: DataParams) -> None:
    """Write a missing splits.csv, before a run replaces the build that it may come from."""
    if layout.splits_backup.exists():
        log.warning("%s had gone, and is restored. %s", layout.splits.name, AFRESH)
    store_splits(layout, stored_splits(layout, params))


def _last_splits(layout: Layout, params: DataParams) -> pd.DataFrame:
    """Give the splits of a project's last run: from build/, or else by the rule of 0.1.0."""
    if layout.clips.exists() and layout.footage.exists():
        clips = pd.read_parquet(layout.clips)
        clips["content"] = content_id(pd.read_parquet(layout.footage)["sha256"])
    else:
        clips = _split_by_hash(layout, params).assign(content="")
    is_own_group = clips["group"] != clips["video"]
    is_cut = (clips.groupby("video")["split"].transform("nunique") > 1) & ~is_own_group
    return clips.assign(
        marked="train",  # 0.1.0 drew test clips from rows with this mark, which must move none.
        group=clips["group"].where(is_own_group, ""),
        block_s=np.where(is_cut, params.block_s or block_length(clips) or np.nan, np.nan),
    )[COLUMNS]


def _split_by_hash(layout: Layout, params: DataParams) -> pd.DataFrame:
    data = read_annotations(layout.table(params), params, videos=layout.videos(params))
    clips = data.clips()
    lot = clips["group"].map(lambda group: int(value_hash(group)[:8], 16) / 16**8)
    if data.block_s:
        blocks = clips["clip_start_s"].fillna(0) // data.block_s
        lot = (lot + blocks.where(clips["group"] == clips["video"], 0) * GOLDEN_RATIO) % 1
    if (clips["split"] == "test").any():
        return clips
    is_drawn = (clips["split"] == "train") & (lot >= 1 - params.test_share)
    return clips.assign(split=clips["split"].mask(is_drawn, "test"))

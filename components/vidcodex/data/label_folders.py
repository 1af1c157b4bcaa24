"""Label clips by the subfolders that they lie in, and mark their splits so too."""

import os
import posixpath
from pathlib import Path

import pandas as pd

from vidcodex.data.annotations import NO_FRAMES, NO_ROW, Annotations, Finding, some
from vidcodex.data.formats import is_project, table_files
from vidcodex.data.spelling import fold, split_of_folder
from vidcodex.errors import InputError
from vidcodex.utils.files import COMMON_ENDINGS, IMAGE_ENDINGS, TABLE_ENDINGS
from vidcodex.video.sources import videos_in

LAYOUTS = "Put each clip in LABEL/ or in train|val|test/LABEL/"


def find_clips(folder: Path) -> tuple[pd.DataFrame, list[str]]:
    """Give each clip's video, label and split, and the other files that are not hidden."""
    projects = [path for path in folder.iterdir() if is_project(path)]
    skipped = [folder / name for name in ("build", "mlruns")] if is_project(folder) else projects
    others = list[object]()
    found = list[object](videos_in(folder, passed_over=others.append, skip=skipped))
    videos, files = ([_relative(path, folder) for path in paths] for paths in (found, others))
    # A camera's preview or a recorder's own file may lie beside the MP4 of the same name.
    parts = list(map(posixpath.splitext, videos))
    stems = {stem for stem, ending in parts if ending.lower() in COMMON_ENDINGS}
    previews = {s + e for s, e in parts if s in stems and e.lower() not in COMMON_ENDINGS}
    rows = [(video, *_label_and_split(video)) for video in videos if video not in previews]
    tables = {_relative(table, folder) for table in table_files(folder)}
    files = [name for name in files if "/." not in f"/{name}" and name not in tables]
    return pd.DataFrame(rows, columns=["video", "label", "split"], dtype=str), [*files, *previews]


def _relative(path: object, folder: Path) -> str:
    name = Path(str(path)).relative_to(folder).as_posix()
    return os.fsencode(name).decode("utf-8", "backslashreplace")


def _label_and_split(video: str) -> tuple[str, str]:
    folders = [*video.split("/")[:-1], "", ""]
    if split := split_of_folder(folders[0]):
        return folders[1], split
    return folders[0], split_of_folder(folders[1])


def label_by_folder(folder: Path, clips: pd.DataFrame, passed_over: list[str]) -> Annotations:
    if clips.empty:
        if images := [n for n in passed_over if Path(n).suffix.lower() in IMAGE_ENDINGS]:
            raise InputError(f"{folder} holds pictures, such as {images[0]}. {NO_FRAMES}")
        raise InputError(
            f"{folder} holds no clip and no table. {LAYOUTS}, or name a table's own file. "
            f"In a folder, these endings count: {' '.join(TABLE_ENDINGS)}"
        )
    _require_one_layout(folder, clips)
    depth = clips["video"].str.count("/") - (clips["split"] != "")
    labels = sorted(set(clips["label"]) - {""})
    if not labels:
        raise InputError(
            f"The clips in {folder} have no labels. {LAYOUTS}, or name a table that lists them."
        )
    if len(labels) == 1 and (depth > 1).any():
        raise InputError(
            f"{folder} has one folder of clips, {labels[0]}. If the folders in that are the "
            f"labels, name {folder / labels[0]} instead."
        )
    blank = dict.fromkeys(["explanation", "group", "clip_start_s", "clip_end_s"], "")
    remarks = ["Each clip's label is the name of its folder."]
    if (deeper := clips[depth > 1]).size:
        video, label = deeper.iloc[0][["video", "label"]]
        remarks.append(f"Deeper folders give no label, so {video} is '{label}'.")
    if passed_over and not is_project(folder):
        remarks.append(f"Passed over, as no clips: {some(sorted(passed_over))}")
    rows = clips.assign(table=clips["video"], row=NO_ROW, overflow=False, **blank)
    data = Annotations(rows, remarks=tuple(map(Finding, remarks)))
    return data.without(rows["label"] == "", "it is in no label's folder", intended=True)


def _top_folders(clips: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Give each clip's top folder, and whether that marks its split."""
    top = clips["video"].str.extract("^([^/]*)/", expand=False).fillna("")
    return top, (top.map(split_of_folder) != "") & (clips["split"] != "")


def with_labels_named_like_splits(clips: pd.DataFrame) -> pd.DataFrame:
    """Beside car/ and bus/, the clips in train/ are trains."""
    top, in_split = _top_folders(clips)
    is_beside_labels = top[in_split].nunique() == 1 and (top[~in_split] != "").any()
    if not is_beside_labels or (clips["label"][in_split] != "").all():
        return clips
    return clips.assign(
        label=clips["label"].mask(in_split, top), split=clips["split"].mask(in_split, "")
    )


def _require_one_layout(folder: Path, clips: pd.DataFrame) -> None:
    top, in_split = _top_folders(clips)
    splits, others = sorted(set(top[in_split])), sorted(set(top[~in_split]) - {""})
    if splits and others:
        raise InputError(
            f"{folder} has folders for splits, {some(splits)}, beside others: {some(others)}. "
            f"{LAYOUTS}, the same way for all."
        )


def require_one_level_of_labels(folder: Path, clips: pd.DataFrame) -> None:
    """cam1/fight/ and fight/cam1/ look alike, so either level could be the labels."""
    top, in_split = _top_folders(clips)
    below = clips["video"].str.extract("^[^/]*/([^/]*)/", expand=False).fillna("")[top != ""]
    held = {frozenset(map(fold, names.unique())) for _, names in below.groupby(top)}
    if in_split.any() or len(held) != 1 or top[top != ""].nunique() < 2:
        return
    if len(names := held.pop()) > 1 and "" not in names and not all(map(split_of_folder, names)):
        outer, inner = some(sorted(set(top) - {""})), some(sorted(set(below)))
        video, label = clips[top != ""].iloc[0][["video", "label"]]
        raise InputError(
            f"Each folder in {folder} holds the same subfolders, so the labels are unclear.\n"
            f"If they are {inner}: move the clips to LABEL/ or to train|val|test/LABEL/, or list "
            "them all in a table with the columns video and label.\n"
            f"If they are {outer}: move the clips up out of the subfolders, or say so in "
            f"explanations.csv, with the header video,label and one row such as {video},{label}"
        )

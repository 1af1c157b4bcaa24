"""Read a folder: the clips in a subfolder for each label, the tables that lie in it, or both."""

import os
import posixpath
from dataclasses import replace
from pathlib import Path

import pandas as pd

from vidcodex.data.annotations import NO_FRAMES, NO_ROW, Annotations, Finding, some
from vidcodex.data.clip_keys import finder
from vidcodex.data.formats import METADATA, Source, is_project, table_files
from vidcodex.data.spelling import fold, split_in, split_of_folder
from vidcodex.data.table import read_table
from vidcodex.errors import InputError
from vidcodex.params import Columns
from vidcodex.utils.files import COMMON_ENDINGS, IMAGE_ENDINGS, TABLE_ENDINGS
from vidcodex.video.sources import videos_in

JOINED = "explanations"  # A table of this name adds to the label folders, even if it has labels.
LAYOUTS = "Put each clip in LABEL/ or in train|val|test/LABEL/"


def read_source(source: Source, columns: Columns, *, videos: Path | None = None) -> Annotations:
    """Read a table, or a folder, into the columns that `read_table` gives.

    Tables that give labels list all the clips. Otherwise the subfolders do, and tables add to them.
    """
    if not isinstance(source, Path) or not source.is_dir():
        return read_table(source, columns)
    clips, passed_over = _walk(source)
    listed = None
    if table_files(source):
        listed = read_table(source, columns, required=("video",), may_be_empty=True)
        listed = _with_places_of_tables(listed)
        if not _adds_to(listed, clips):
            if listed.rows.empty or _unlabelled_tables(listed):
                read_table(source, columns)  # It says what a table lacks.
            return _noting_unlisted(listed, clips)
    if videos is not None and videos.resolve() != source.resolve():
        raise InputError(
            f"{source} has no table of labels, so its own clips are read. "
            "Leave out --videos, or set data.videos to null."
        )
    data = _from_folders(source, clips, passed_over)
    return data if listed is None else _joined(data, listed)


def _walk(folder: Path) -> tuple[pd.DataFrame, list[str]]:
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


def _from_folders(folder: Path, clips: pd.DataFrame, passed_over: list[str]) -> Annotations:
    if clips.empty:
        if images := [n for n in passed_over if Path(n).suffix.lower() in IMAGE_ENDINGS]:
            raise InputError(f"{folder} holds pictures, such as {images[0]}. {NO_FRAMES}")
        raise InputError(
            f"{folder} holds no clip and no table. {LAYOUTS}, or name a table's own file. "
            f"In a folder, these endings count: {' '.join(TABLE_ENDINGS)}"
        )
    clips = _with_labels_named_like_splits(folder, clips)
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


def _with_labels_named_like_splits(folder: Path, clips: pd.DataFrame) -> pd.DataFrame:
    """Beside car/ and bus/, the clips in train/ are trains."""
    top = clips["video"].str.extract("^([^/]*)/", expand=False).fillna("")
    in_split = top.map(split_of_folder) != ""
    if not (others := sorted(set(top[~in_split]) - {""})) or not in_split.any():
        return clips
    splits = sorted(set(top[in_split]))
    if splits[1:] or (clips["label"][in_split] != "").all():
        raise InputError(
            f"{folder} has folders for splits, {some(splits)}, beside others: {some(others)}. "
            f"{LAYOUTS}, the same way for all."
        )
    return clips.assign(
        label=clips["label"].mask(in_split, top), split=clips["split"].mask(in_split, "")
    )


def _with_places_of_tables(data: Annotations) -> Annotations:
    """Give rows the split that their table's place says, and paths that start at the top.

    That is how Hugging Face reads train/metadata.csv, and SlowFast its train.csv.
    """
    rows = data.rows
    homes = {table: posixpath.dirname(table) for table in rows["table"].unique()}

    def place(table: str, video: str) -> tuple[str, str]:
        if _stem(table) != METADATA:
            return video, split_in(table)
        path = video and posixpath.join(homes[table], video)
        return path, split_of_folder(path.partition("/")[0])

    own = rows[rows["table"].isin([t for t, home in homes.items() if home or t in data.foreign])]
    places = list(map(place, own["table"], own["video"], strict=True))
    found = pd.DataFrame(places, own.index, ["video", "split"])
    is_marked = (own["split"] != "") | (own["label"].map(fold) == found["split"])  # Or of trains.
    rows = rows.copy()
    rows.update(found.assign(split=own["split"].where(is_marked, found["split"])))
    return replace(data, rows=rows)


def _stem(table: str) -> str:
    return posixpath.basename(table).partition(".")[0].casefold()


def _unlabelled_tables(data: Annotations) -> set[str]:
    return set(data.rows["table"]) - set(data.rows["table"][data.rows["label"] != ""])


def _adds_to(listed: Annotations, clips: pd.DataFrame) -> bool:
    folders = set(map(fold, clips["label"].unique())) - {""}
    labelled = listed.rows[listed.rows["label"] != ""]
    if labelled.empty:
        return len(folders) > 1
    is_named = {_stem(table) for table in labelled["table"].unique()} == {JOINED}
    return is_named and labelled["label"].map(fold).isin(folders).mean() > 0.5


def _noting_unlisted(listed: Annotations, clips: pd.DataFrame) -> Annotations:
    labels = set(map(fold, listed.rows["label"].unique()))
    find = finder(videos := clips["video"][clips["label"].map(fold).isin(labels)].tolist())
    named = {*listed.rows["video"], *(drop.video for drop in listed.dropped)} if videos else set()
    if unlisted := sorted(set(videos) - {video for name in named for video in find(name)}):
        return listed.noting(
            f"The tables give labels, so only the clips that they list are used, and not "
            f"{some(unlisted)}. To use every clip in the labels' folders, keep one table, and "
            f"name it {JOINED}.csv."
        )
    return listed


def _joined(data: Annotations, listed: Annotations) -> Annotations:
    """Put the rows that name a clip in its place. They take from its folder what they lack."""
    clips = data.rows.set_index("video")
    find, label_of = finder(clips.index), clips["label"].map(fold).to_dict()

    def candidates(name: str, label: str) -> list[str]:
        found = find(name)
        return [video for video in found if label_of[video] == fold(label)] or found

    found = list(map(candidates, listed.rows["video"], listed.rows["label"], strict=True))
    listed = listed.assign(files=[" or ".join(f) for f in found], fits=list(map(len, found)))
    absent = "{video} is not among the clips in the labels' folders"
    is_idle = (listed.rows[["explanation", "group"]] == "").all(axis=1)
    listed = listed.without((listed.rows["fits"] != 1) & is_idle, absent, intended=True)
    listed = listed.without(listed.rows["fits"] == 0, absent)
    listed = listed.without(listed.rows["fits"] > 1, "{video} could be {files}")
    listed = listed.assign(video=listed.rows["files"])
    for field in ("label", "split"):
        own, folders = listed.rows[field], listed.rows["video"].map(clips[field])
        spelled = own.map(split_of_folder if field == "split" else fold)
        differs = (own != "") & (folders != "") & (spelled != folders.map(fold))
        listed = listed.noting(f"its {field} is not its folder's. The table's is used.", at=differs)
        listed = listed.assign(**{field: own.where(differs | (folders == ""), folders)})
    unlisted = data.rows[~data.rows["video"].isin(listed.rows["video"])]
    return replace(
        listed,
        rows=pd.concat([listed.rows[unlisted.columns], unlisted], ignore_index=True).astype(
            unlisted.dtypes
        ),
        dropped=tuple(sorted([*data.dropped, *listed.dropped])),
        remarks=(*data.remarks, *listed.remarks),
    )

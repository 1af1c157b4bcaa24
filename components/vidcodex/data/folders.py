"""Read a folder: the clips in a subfolder for each label, the tables that lie in it, or both."""

import posixpath
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from vidcodex.data.annotations import CLIP_KEY, Annotations, some
from vidcodex.data.clip_keys import finder
from vidcodex.data.formats import METADATA, Source, table_files
from vidcodex.data.label_folders import (
    find_clips,
    label_by_folder,
    require_one_level_of_labels,
    with_labels_named_like_splits,
)
from vidcodex.data.spelling import fold, split_in, split_of_folder
from vidcodex.data.table import read_table
from vidcodex.errors import InputError
from vidcodex.params import Columns

# A table whose name starts so adds to the label folders, even if it has labels.
JOINED = ("explanations", "explain_next")
NUMBERED_SPLIT = re.compile(r"(?:split|list)[_-]?0*(\d+)", re.IGNORECASE)


def read_source(source: Source, columns: Columns, *, videos: Path | None = None) -> Annotations:
    """Read a table, or a folder, into the columns that `read_table` gives.

    Tables that give labels list all the clips. Otherwise the subfolders do, and tables add to them.
    """
    if not isinstance(source, Path) or not source.is_dir():
        return read_table(source, columns)
    clips, passed_over = find_clips(source)
    clips, listed = with_labels_named_like_splits(clips), None

    def may_be_stray(table: str) -> bool:
        return len(_folder_labels(clips)) > 1 and not _is_joined(table)

    if table_files(source):
        listed = read_table(
            source, columns, required=("video",), may_be_empty=True, may_be_stray=may_be_stray
        )
        if listed.rows.empty and columns.video != "video":  # The setting may be misspelled.
            read_table(source, columns, required=("video",), may_be_empty=True)
        listed = _with_places_of_tables(listed)
        if not _adds_to(listed, clips):
            if listed.rows.empty or _unlabelled_tables(listed):
                read_table(source, columns, may_be_stray=may_be_stray)  # It says what is lacking.
            _require_one_way_to_split(source, listed)
            return _noting_unlisted(listed, clips, passed_over)
    if videos is not None and videos.resolve() != source.resolve():
        raise InputError(
            f"{source} has no table of labels, so its own clips are read. "
            "Leave out --videos, or set data.videos to null."
        )
    data = label_by_folder(source, clips, passed_over)
    if listed is None or (listed.rows["label"] == "").all():  # Else they confirm the top folders.
        require_one_level_of_labels(source, clips)
    return data if listed is None else _joined(data, listed)


def _require_one_way_to_split(folder: Path, listed: Annotations) -> None:
    """UCF101 and HMDB51 come with three ways to split the same clips."""
    ways = {table: found[1] for table in listed.foreign if (found := NUMBERED_SPLIT.search(table))}
    if ways and (listed.rows["table"].map(ways).groupby(listed.rows["video"]).nunique() > 1).any():
        first = sorted(table for table, way in ways.items() if way == min(ways.values()))
        raise InputError(
            f"The lists in {folder} split the same clips in {len(set(ways.values()))} ways. "
            f"Keep one split's lists, such as {some(first)}, and move the others out."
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


def _is_joined(table: str) -> bool:
    return _stem(table).startswith(JOINED)


def _folder_labels(clips: pd.DataFrame) -> set[str]:
    return set(map(fold, clips["label"].unique())) - {""}


def _adds_to(listed: Annotations, clips: pd.DataFrame) -> bool:
    folders, labelled = _folder_labels(clips), listed.rows[listed.rows["label"] != ""]
    if labelled.empty:
        return len(folders) > 1
    is_named = all(map(_is_joined, labelled["table"].unique()))
    return is_named and labelled["label"].map(fold).isin(folders).mean() > 0.5


def _noting_unlisted(
    listed: Annotations, clips: pd.DataFrame, passed_over: list[str]
) -> Annotations:
    """Warn of other clips in a label's folder or beside listed ones, and of what may list them."""
    if clips.empty:
        return listed
    videos, find = clips["video"], finder(clips["video"])
    named = {*listed.rows["video"], *(drop.video for drop in listed.dropped)}
    is_listed = videos.isin({video for name in named for video in find(name)})
    homes, labels = videos.map(posixpath.dirname), set(map(fold, listed.rows["label"].unique()))
    is_near = homes.isin(homes[is_listed]) | clips["label"].map(fold).isin(labels - {""})
    if unlisted := sorted(videos[is_near & ~is_listed]):
        listed = listed.noting(
            f"The tables give labels, so only the clips that they list are used, and not "
            f"{some(unlisted)}. List these too. Or, to use every clip in the labels' folders, keep "
            f"only tables whose names start with '{JOINED[0]}'."
        )
    texts = sorted(name for name in passed_over if "/" not in name and name.lower()[-4:] == ".txt")
    if (unlisted and texts) or (not is_listed.all() and any(map(split_in, texts))):
        listed = listed.noting(
            f"Passed over: {some(texts)}. A .txt list needs a split in its name, a label after "
            "each path, and no other kind of table beside it."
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
        # A row that says nothing of its own must not vote against one that corrects the folder.
        is_silent = ~differs & ((own == "") | (listed.rows["explanation"] == ""))
        corrected = (
            own.where(differs).groupby([listed.rows[n] for n in CLIP_KEY]).transform("first")
        )
        values = own.where(differs | (folders == ""), folders)
        listed = listed.assign(**{field: values.mask(is_silent & corrected.notna(), corrected)})
    unlisted = data.rows[~data.rows["video"].isin(listed.rows["video"])]
    return replace(
        listed,
        rows=pd.concat([listed.rows[unlisted.columns], unlisted], ignore_index=True).astype(
            unlisted.dtypes
        ),
        dropped=tuple(sorted([*data.dropped, *listed.dropped])),
        remarks=(*data.remarks, *listed.remarks),
    )

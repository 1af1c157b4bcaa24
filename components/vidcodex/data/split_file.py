"""splits.csv: the split of every clip that a project has used, even one that has since gone."""

import posixpath
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd
from pydantic import BaseModel

from vidcodex.data.annotations import CLIP_KEY
from vidcodex.data.clip_keys import with_times
from vidcodex.data.spelling import fold
from vidcodex.data.split import with_split_names
from vidcodex.data.table import read_table
from vidcodex.errors import InputError
from vidcodex.utils.files import VIDEO_ENDINGS, as_key, write_text

NAME = "splits.csv"
TEXTS = ("video", "group", "copy_of")  # The columns that hold the user's own.
MAX_FOLDERS = 99
AFRESH = f"To draw all splits afresh, leave only the header in {NAME}."


class Fields(BaseModel):
    video: str = "video"
    clip_start_s: str = "clip_start_s"
    clip_end_s: str = "clip_end_s"
    split: str = "split"
    marked: str = "marked"  # What the table said, so that a new mark can be told from an old one.
    group: str = "group"  # The user's own, or empty.
    block_s: str = "block_s"  # Set if its recording is split by time.
    copy_of: str = "copy_of"  # The clip of another split for which it is left out, if any.
    content: str = "content"  # From `content_id`, or empty if the video has never been opened.


COLUMNS = list(Fields.model_fields)
NUMBERS = dict.fromkeys(["clip_start_s", "clip_end_s", "block_s"], float)


def no_splits() -> pd.DataFrame:
    return pd.DataFrame(columns=COLUMNS, dtype=str).astype(NUMBERS)


def content_id(sha256: pd.Series) -> pd.Series:
    """Shorten files' hashes. With the prefix, no spreadsheet takes one for a number."""
    return "sha-" + sha256.str[:16]


def read_splits(path: Path) -> pd.DataFrame:
    try:
        data = read_table(
            path,
            Fields(),
            required=("video", "split", "content"),
            settable=False,
            may_be_empty=True,
        )
    except InputError as error:
        raise _unreadable(path, str(error).splitlines()[0]) from None
    if data.rows.empty and not data.dropped:
        return no_splits()
    data = with_split_names(with_times(data), "split", may_be_empty=False)
    data = with_split_names(data, "marked", may_be_empty=True)
    if faults := data.left_out(intended=False):
        raise _unreadable(path, f"{faults[0]}.")
    rows = data.rows
    return rows[COLUMNS].assign(
        **{name: rows[name].str.replace(r"^'(?=[=+@-])", "", regex=True) for name in TEXTS},
        block_s=pd.to_numeric(rows["block_s"].str.replace(",", "."), errors="coerce").astype(float),
        content=rows["content"].map(fold),
    )


def _unreadable(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path} should hold each clip's split, but cannot be read. {cause}\n"
        "Mend it, or restore it from git. If it is a file of your own, give it another name."
    )


def write_splits(path: Path, splits: pd.DataFrame) -> None:
    cells = splits[COLUMNS].assign(**{name: splits[name].map(as_key) for name in TEXTS})
    text = cells.sort_values([*CLIP_KEY, "content"]).to_csv(index=False, lineterminator="\n")
    if not path.exists() or path.read_bytes() != text.encode():
        write_text(path, text)


def merged(splits: pd.DataFrame, later: pd.DataFrame) -> pd.DataFrame:
    """Add the entries of `later` that `splits` lacks, as it does once git has taken it back."""
    content, name = (
        (later[key] + times_of(later)).isin(splits[key] + times_of(splits))
        for key in ("content", "video")
    )
    is_known = content.where(later["content"] != "", name)
    return pd.concat([splits, later[~is_known]], ignore_index=True)


def times_of(clips: pd.DataFrame) -> pd.Series:
    """Give each clip's times as text, to the millisecond."""
    pairs = zip(clips["clip_start_s"].fillna(0), clips["clip_end_s"], strict=True)
    return pd.Series([f" {start:.3f} {end:.3f}" for start, end in pairs], clips.index, dtype=str)


def short_name(video: str, *, folders: int = 0) -> str:
    """Give what stays of a path when it is spelled another way: its last parts, with no ending."""
    stem, ending = posixpath.splitext(fold(video))
    return "/".join((stem if ending in VIDEO_ENDINGS else stem + ending).split("/")[-1 - folders :])


def match_entries(clips: pd.DataFrame, entries: pd.DataFrame) -> pd.Series:
    """Give each clip the index of its entry, or -1: by content, then as a copy, then by name.

    Both tables have a `family` column, which copies share. No entry is given out twice.
    """
    is_opened = clips["content"].ne("").any()

    def keys(table: pd.DataFrame, *, may_have_moved: pd.Series | bool) -> Iterator[pd.Series]:
        times, name = times_of(table), table["video"]
        content = table["content"].where(table["content"] != "") + times
        family = table["family"].astype(str) + " "
        yield from (content + name, content, family + name, family)
        # Cameras reuse names. So other content takes an entry only in its very place and group.
        place = name.map(partial(short_name, folders=MAX_FOLDERS)).astype(str)
        yield from (spelled + times + table["group"] for spelled in (name, place))
        for folders in (MAX_FOLDERS, 3, 2, 1, 0):
            tail = name.map(partial(short_name, folders=folders)).astype(str) + times
            yield tail.where(pd.Series(may_have_moved, table.index))

    found = pd.Series(-1, clips.index)
    for own, theirs in zip(
        keys(clips, may_have_moved=True),
        keys(entries, may_have_moved=entries["content"].eq("") | (not is_opened)),
        strict=True,
    ):
        own, theirs = own[found < 0].dropna(), theirs.drop(found[found >= 0]).dropna()
        own, theirs = (k + " " + k.groupby(k).cumcount().astype(str) for k in (own, theirs))
        numbers = pd.Series(theirs.index, theirs.to_numpy())
        found[own.index] = own.map(numbers).fillna(-1).astype(int)
        if len(entries) == (matched := (found >= 0).sum()) or len(clips) == matched:
            break
    return found

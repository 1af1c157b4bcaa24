"""Read an annotation table as text, with nothing guessed about its values."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from pathlib import Path

import pandas as pd
from pydantic import BaseModel

from vidcodex.data.annotations import CLIP_KEY, Annotations, Finding
from vidcodex.data.cells import cell_text
from vidcodex.data.formats import Source, read_sheets
from vidcodex.data.header import Header, NoVideoColumnError, find_header, tidy
from vidcodex.data.sheet import Row, require_within_limits
from vidcodex.errors import InputError
from vidcodex.params import Columns

REQUIRED = ("video", "label")
LIKE_A_TIME = re.compile(r"(?!.*date)(.*_)?(start|begin|end|stop|onset)(time|frame|sec)?(_.*)?")
LIKE_SECONDS = re.compile(r"\d{1,7}([:.,]\d+)*( ?s\w*)?")  # Not a date, or a count since 1970.
LIKE_A_SENTENCE = re.compile(r"[^\W\d_],? [^\W\d_]+,? [^\W\d_]")  # Three words in a row.
CUTS = "If they cut clips from longer videos, name them clip_start_s and clip_end_s."
SCORES = {"status", "confidence", "model"}  # Columns that `vidcodex score` writes.
ROWS_SAMPLED = 2_000


def read_table(
    source: Source,
    columns: BaseModel,
    *,
    required: tuple[str, ...] = REQUIRED,
    settable: bool = True,
    may_be_empty: bool = False,
    may_be_stray: Callable[[str], bool] = lambda _: False,
) -> Annotations:
    """Give a column of stripped text for each field, with `table` and `row` to say where it is.

    Rows are numbered as a spreadsheet would. `table` is empty unless the source is a folder.
    `required` and `settable` are as for `find_header`. A table with no video column is passed
    over if `may_be_stray` holds for its name.
    """
    rows: list[list[object]] = []
    fields, unread_times = columns.model_dump(), set()
    prose, remarks, foreign = list[str](), list[str](), set[str]()
    for name, sheets in read_sheets(source):
        is_folder = isinstance(source, Path) and source.is_dir()
        table = Path(name).relative_to(str(source)).as_posix() if is_folder else ""
        try:
            header = find_header(name, sheets, fields, required=required, settable=settable)
        except NoVideoColumnError:
            if not may_be_stray(table):
                raise
            remarks.append(f"{table} has no '{fields['video']}' column, and is passed over.")
            continue
        if is_folder and "explanation" not in header.fits and {*header.typed} >= SCORES:
            remarks.append(f"{table} holds a model's scores, and is passed over.")
            continue
        own = list(_read_rows(name, header, header.places, lists=settable))
        rows += ([table, n, over, *(texts.get(f, "") for f in fields)] for n, over, texts in own)
        require_within_limits(name, rows=len(rows))
        times = {n: tidy(c) for n, c in header.unread.items() if LIKE_A_TIME.fullmatch(tidy(c))}
        _require_no_unread_cuts(name, header, times)
        unread_times |= set(times.values())
        remarks += header.sheet.remarks
        video = header.typed[header.places["video"]]
        if header.sheet.is_headless or video == "file_name" != fields["video"]:
            foreign.add(table)
        wants_explanations = settable and fields.get("explanation")
        if wants_explanations and not any(texts.get("explanation") for *_, texts in own):
            prose += _columns_of_sentences(header)
    if not rows and not may_be_empty:
        raise InputError(f"{name} has a header but no rows.")

    frame = pd.DataFrame(rows, columns=["table", "row", "overflow", *fields])
    said = tuple(map(Finding, dict.fromkeys(remarks)))
    data = Annotations(frame, remarks=said, foreign=frozenset(foreign))
    if unread_times:
        data = data.noting(f"These columns are not read: {', '.join(sorted(unread_times))}. {CUTS}")
    if prose:
        data = data.noting(
            f"These columns hold sentences, and are not read: {', '.join(dict.fromkeys(prose))}. "
            "If one gives the explanations, rename it, or pass --set data.columns.explanation=NAME"
        )
    overflow = "it has more values than the header: put text that holds a separator in quotes"
    return data.without(data.rows["overflow"], overflow)


def read_clip_table(source: Source, columns: Columns) -> Annotations:
    """Read a table of clips to score. Each column may be named as in training, or as is usual."""
    named = Columns(**columns.model_dump(include=set(CLIP_KEY)))
    return read_table(source, named, required=("video",), settable=False)


def as_csv(frame: pd.DataFrame, columns: Columns) -> str:
    """Give the columns that are read, as text that reads the same."""
    fields = {field: name for field, name in columns.model_dump().items() if name}
    rows = read_table(frame, columns).rows[list(fields)]
    return rows.rename(columns=fields).to_csv(index=False, lineterminator="\r\n")


def _require_no_unread_cuts(table: str, header: Header, unread: Mapping[int, str]) -> None:
    """Rows that give one video different times may be its segments. Each would be read as all."""
    key = {field: place for field, place in header.places.items() if field in CLIP_KEY}
    for place, column in unread.items():
        first = dict[object, str]()
        for number, _, texts in _read_rows(table, header, key | {"time": place}):
            clip, time = tuple(texts.get(field, "") for field in CLIP_KEY), texts.get("time", "")
            if LIKE_SECONDS.fullmatch(time) and first.setdefault(clip, time) != time:
                raise InputError(
                    f"Row {number} of {table} gives {clip[0]} another {column} than an earlier "
                    f"row, but these columns are not read: {', '.join(sorted(unread.values()))}.\n"
                    f"{CUTS} Otherwise, delete them or give them other names."
                )


def _columns_of_sentences(header: Header) -> Iterator[str]:
    sample = [cells for _, cells in islice(header.rows(), ROWS_SAMPLED)]
    for place, name in header.unread.items():
        cells = (row[place] for row in sample if place < len(row))
        texts = [str(cell) for cell in cells if isinstance(cell, str | list | dict) and cell]
        if 2 * sum(bool(LIKE_A_SENTENCE.search(text)) for text in texts) > len(texts):
            yield name


def _read_rows(
    table: str, header: Header, places: Mapping[str, int], *, lists: bool = False
) -> Iterator[tuple[int, bool, dict[str, str]]]:
    """Yield each row's number, whether it overflows the header, and its fields."""
    names = {field: tidy(header.typed[place]) for field, place in places.items()}
    for number, cells in header.rows():
        try:
            texts = {
                f: cell_text(cells[n], f, lists=lists) for f, n in places.items() if n < len(cells)
            }
        except TypeError as error:
            raise InputError(f"Row {number} of {table} {error}") from None
        if any(texts.values()) and not all(tidy(text) == names[f] for f, text in texts.items()):
            # In a workbook, what lies beyond the header is a remark, and not a slipped separator.
            yield number, not header.sheet.name and _holds_any(cells[len(header.typed) :]), texts


def _holds_any(cells: Row) -> bool:
    return any(str(cell).strip() for cell in cells)

"""Read an annotation table as text, with nothing guessed about its values."""

import datetime
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from pydantic import BaseModel

from vidcodex.data.annotations import CLIP_KEY, Annotations
from vidcodex.data.formats import Row, Sheet, Source, read_sheets, require_within_limits
from vidcodex.errors import InputError
from vidcodex.params import Columns

REQUIRED = ("video", "label", "explanation")
IDS = ("video", "group")
LIKE_A_TIME = re.compile(r"(?!.*date)(.*_)?(start|begin|end|stop|onset)(time|frame|sec)?(_.*)?")
LIKE_SECONDS = re.compile(r"\d{1,7}([:.,]\d+)*( ?s\w*)?")  # Not a date, or a count since 1970.
CUTS = "If they cut clips from longer videos, name them clip_start_s and clip_end_s."


@dataclass(frozen=True)
class _Header:
    sheet: Sheet
    row: int
    typed: list[str]
    names: list[str]  # Tidied.


def read_table(
    source: Source,
    columns: BaseModel,
    *,
    required: tuple[str, ...] = REQUIRED,
    may_be_empty: bool = False,
) -> Annotations:
    """Give a column of stripped text for each field, with `table` and `row` to say where it is.

    Rows are numbered as a spreadsheet would. `table` is empty unless the source is a folder.
    """
    rows: list[list[object]] = []
    fields, unread_times = columns.model_dump(), set()
    for name, sheets in read_sheets(source):
        header = _find_header(name, sheets, fields, required)
        table = Path(name).name if isinstance(source, Path) and source.is_dir() else ""
        rows += ([table, *row] for row in _read_rows(name, header, fields))
        require_within_limits(name, rows=len(rows))
        unread = set(filter(LIKE_A_TIME.fullmatch, header.names)) - set(map(_tidy, fields.values()))
        _require_no_unread_cuts(name, header, fields, sorted(unread))
        unread_times |= unread
    if not rows and not may_be_empty:
        raise InputError(f"{name} has a header but no rows.")

    data = Annotations(pd.DataFrame(rows, columns=["table", "row", "overflow", *fields]))
    if unread_times:
        data = data.noting(f"These columns are not read: {', '.join(sorted(unread_times))}. {CUTS}")
    overflow = "it has more values than the header: put text that holds a separator in quotes"
    return data.without(data.rows["overflow"], overflow)


def _require_no_unread_cuts(
    table: str, header: _Header, fields: dict[str, str], unread: list[str]
) -> None:
    """Rows that give one video different times may be its segments. Each would be read as all."""
    for column in unread:
        first, wanted = dict[object, object](), {key: fields[key] for key in CLIP_KEY}
        for number, _, *clip, time in _read_rows(table, header, wanted | {"time": column}):
            if LIKE_SECONDS.fullmatch(str(time)) and first.setdefault(tuple(clip), time) != time:
                raise InputError(
                    f"Row {number} of {table} gives {clip[0]} another {column} than an earlier "
                    f"row, but these columns are not read: {', '.join(unread)}.\n{CUTS} "
                    "Otherwise, delete them or give them other names."
                )


def read_clip_table(source: Source, columns: Columns) -> Annotations:
    """Read a table of clips to score. Each column may be named as in training, or as is usual."""
    return read_table(
        source, Columns(**columns.model_dump(include=set(CLIP_KEY))), required=("video",)
    )


def as_csv(frame: pd.DataFrame, columns: Columns) -> str:
    """Give the columns that are read, as text that reads the same."""
    rows = read_table(frame, columns).rows[list(fields := columns.model_dump())]
    return rows.rename(columns=fields).to_csv(index=False, lineterminator="\r\n")


def _find_header(
    table: str, sheets: list[Sheet], fields: dict[str, str], required: tuple[str, ...]
) -> _Header:
    """Find the sheet and row that give the most of the names wanted. A title may come first."""
    candidates = [
        _Header(sheet, row, typed, _names(typed, fields if required != REQUIRED else {}))
        for sheet in sheets
        for row, cells in enumerate(sheet.top, start=1)
        if any(typed := [str(cell).strip() for cell in cells])
    ]
    if not candidates:
        raise InputError(f"{table} is empty.")
    wanted = set(map(_tidy, fields.values()))
    best = max(candidates, key=lambda c: (len(wanted & set(c.names)), -c.row, len(c.names)))
    for field, name in fields.items():
        if best.names.count(_tidy(name)) > 1:
            raise InputError(f"{table} has two columns named '{name}'. Rename one.")
        is_renamed = name != field and required == REQUIRED
        if _tidy(name) not in best.names and (field in required or is_renamed):
            option = f", or pass --set data.columns.{field}=NAME" if required == REQUIRED else ""
            raise InputError(
                f"{table} has no '{name}' column. It has: {', '.join(filter(None, best.typed))}.\n"
                f"Rename the column{option}"
            )
    needed = {_tidy(fields[field]) for field in required}
    if len(rivals := {c.sheet.name for c in candidates if needed <= set(c.names)}) > 1:
        raise InputError(
            f"{table} has annotations on several sheets: {', '.join(sorted(rivals))}.\n"
            "Put them on one, or hide the others."
        )
    return best


def _names(typed: list[str], stand_ins: dict[str, str]) -> list[str]:
    """Tidy a header. A key of `stand_ins` is read as its value, if no column has that name."""
    names = list(map(_tidy, typed))
    renamed = {usual: _tidy(own) for usual, own in stand_ins.items() if _tidy(own) not in names}
    return [renamed.get(name, name) for name in names]


def _read_rows(table: str, header: _Header, fields: dict[str, str]) -> Iterator[list[object]]:
    """Yield each row's number, whether it overflows the header, and its fields."""
    names, width = header.names, len(header.names)
    places = {f: names.index(_tidy(n)) for f, n in fields.items() if _tidy(n) in names}
    for number, cells in enumerate(header.sheet.below(header.row), start=header.row + 1):
        try:
            texts = {
                f: _text(cells[n], is_id=f in IDS) for f, n in places.items() if n < len(cells)
            }
        except TypeError as error:
            raise InputError(f"Row {number} of {table} {error}. Give each value a row.") from None
        if any(texts.values()) and not _repeats_header(texts, fields):
            # In a workbook, what lies beyond the header is a remark, and not a slipped separator.
            overflow = not header.sheet.name and _holds_any(cells[width:])
            yield [number, overflow, *(texts.get(field, "") for field in fields)]


def _text(cell: object, *, is_id: bool) -> str:
    if isinstance(cell, str):
        return cell.strip()
    if pd.api.types.is_list_like(cell):
        raise TypeError("has a list or an object where one value belongs")
    if pd.isna(cell):
        return ""
    if isinstance(cell, float) and is_id and cell.is_integer():
        return str(int(cell))  # One blank makes pandas turn a column of integers to floats.
    return str(cell.total_seconds() if isinstance(cell, datetime.timedelta) else cell)


def _repeats_header(texts: dict[str, str], fields: dict[str, str]) -> bool:
    return all(_tidy(text) == _tidy(fields[field]) for field, text in texts.items())


def _holds_any(cells: Row) -> bool:
    return any(str(cell).strip() for cell in cells)


def _tidy(name: str) -> str:
    """Spell "Clip Start (s)" and "clip_start_s" alike."""
    return "_".join(re.findall(r"[^\W_]+", name.casefold()))

"""Excel workbooks, with numbers and times as they were typed."""

import datetime
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

from vidcodex.data.formats.sheet import Row, Sheet, sheet_of
from vidcodex.errors import InputError

MAX_WORKBOOK_BYTES = 200_000_000  # Once uncompressed. In memory it takes ten times that.


def read_workbook(path: Path) -> list[Sheet]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise InputError(f"{path} holds over 200 MB. Save it as 'CSV UTF-8'.")
        with warnings.catch_warnings(action="ignore"):  # About styles and drop-down lists.
            book = openpyxl.load_workbook(path, data_only=True)
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise InputError(
            f"{path} is damaged, has a password, or is not an Excel workbook ({error})."
        ) from None
    visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
    return [sheet_of(_rows(sheet), sheet.title) for sheet in visible]


def _rows(sheet: Any) -> list[Row]:
    # `iter_rows` would make every cell up to the last one that has so much as a colour.
    shown = {place: _shown(cell) for place, cell in sheet._cells.items() if cell.value is not None}
    for merged in sheet.merged_cells.ranges:
        if value := shown.get((merged.min_row, merged.min_col)):
            shown |= dict.fromkeys(merged.left, value)  # Such as one label beside several rows.
    rows: list[Any] = [[] for _ in range(max(shown, default=(0, 0))[0])]
    for (row, column), value in sorted(shown.items()):
        rows[row - 1] += [""] * (column - 1 - len(rows[row - 1])) + [value]
    return rows


def _shown(cell: Any) -> str:
    value, pattern = cell.value, cell.number_format
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and (digits := re.fullmatch(r"(0+)(?:\.(0+))?", pattern)):
        padded = f"{value:0{len(pattern)}.{len(digits[2] or '')}f}"  # 007, or 1.0.
        return padded if float(padded) == value else str(value)
    if isinstance(value, datetime.time) and "s" not in pattern.lower():
        return f"{value.hour}:{value.minute:02}"  # As it was typed, meaning minutes and seconds.
    return str(value.total_seconds() if isinstance(value, datetime.timedelta) else value)

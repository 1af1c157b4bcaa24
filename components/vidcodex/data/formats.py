"""Read a table file, a folder of them or a DataFrame into sheets: rows of cells, as saved.

In JSON, Parquet and DataFrames, the field names stand for row 1.
"""

import csv
import datetime
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from vidcodex.data.json_tables import read_json_table
from vidcodex.data.path_list import path_list
from vidcodex.data.sheet import (
    ROWS_ABOVE_HEADER,
    Row,
    Sheet,
    read_text,
    require_within_limits,
    sheet_of,
    split_lines,
)
from vidcodex.data.spelling import split_in, split_of_folder
from vidcodex.errors import InputError
from vidcodex.utils.files import table_kind

METADATA = "metadata"  # What Hugging Face calls a folder's table.
SEPARATORS = ",;\t|"
MAX_TOP_LINES, MAX_TOP_LINE_LENGTH = 200, 20_000
MAX_WORKBOOK_BYTES = 200_000_000  # Once uncompressed. In memory it takes ten times that.
UNREADABLE_ENDINGS = (".xls", ".xlsb", ".ods", ".numbers")

type Source = Path | pd.DataFrame


def table_files(source: Path) -> list[Path]:
    """Give the file itself, or a folder's tables, less editors' locks and a project's splits.

    A folder with none of its own may have those of other tools: train/metadata.csv, train_list.txt.
    """
    if not source.is_dir():
        return [source]
    entries = sorted(path for path in source.iterdir() if not path.name.startswith((".", "~$")))
    own = [
        file
        for file in entries
        if (table_kind(file) or file.suffix.lower() in UNREADABLE_ENDINGS)
        and not (file.name == "splits.csv" and (source / "dvc.yaml").exists())
    ]
    splits = (path for path in entries if split_of_folder(path.name))
    metadata = [file for path in splits for file in path.glob(f"{METADATA}.*") if table_kind(file)]
    return own or sorted(metadata) or list(filter(_is_list_of_a_split, entries))


def is_project(folder: Path) -> bool:
    return (folder / "dvc.yaml").exists() and (folder / "flows/retrain.py").exists()


def _is_list_of_a_split(file: Path) -> bool:
    if file.suffix.lower() == ".txt" and split_in(file.name):
        with suppress(InputError, OSError):
            return read_delimited(file)[-1].is_headless
    return False


def read_sheets(source: Source) -> Iterator[tuple[str, list[Sheet]]]:
    """Yield each table's name, and the ways to read it."""
    if isinstance(source, pd.DataFrame):
        yield "The DataFrame", read_frame(source)
        return
    for file in table_files(source):
        if file.suffix.lower() in UNREADABLE_ENDINGS:
            raise InputError(f"{file} is in a format that is not read. Save it as .xlsx or CSV.")
        is_json = file.name.lower().endswith((".json", ".json.gz"))
        kind = "json lines" if is_json else table_kind(file) or "delimited"
        try:
            yield str(file), READERS[kind](file)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"Cannot read the table {file}: {error}") from None


def read_delimited(path: Path) -> list[Sheet]:
    text, remarks = read_text(path)
    lines = split_lines(text, path)
    top = [line[:MAX_TOP_LINE_LENGTH] for line in lines[:MAX_TOP_LINES]]
    sheets = [*(_sheet(path, lines, top, s) for s in SEPARATORS), path_list(path, lines)]
    return [replace(sheet, remarks=(*remarks, *sheet.remarks)) for sheet in sheets if sheet]


def _sheet(path: Path, lines: list[str], top: list[str], separator: str) -> Sheet:
    rows, ends, reader = [], [0], _reader(top, separator)
    try:
        for cells in islice(reader, ROWS_ABOVE_HEADER + 1):
            rows.append(cells)
            ends.append(reader.line_num)  # A cell may hold line breaks.
    except csv.Error:
        pass  # If this is the right separator, `_split` says where.
    return Sheet(rows, partial(_split, path, lines, separator, ends))


def _split(
    path: Path, lines: list[str], separator: str, ends: list[int], skip: int
) -> Iterator[Row]:
    body, number, start = lines[ends[skip] :], skip + 1, 0
    reader = _reader(body, separator)
    try:
        for cells in reader:
            if reader.line_num > start + 1:
                _require_one_row(body[start : reader.line_num], separator, cells)
            yield cells
            number, start = number + 1, reader.line_num
    except csv.Error as error:
        raise InputError(
            f"Row {number} of {path} cannot be read ({error}).\n"
            "Put a value that holds a quotation mark in quotes, and double the mark."
        ) from None


def _require_one_row(lines: list[str], separator: str, cells: list[str]) -> None:
    """Tell a cell with line breaks from a stray quotation mark that swallows the next rows."""
    next(_reader(lines, separator, strict=True))
    unspaced = re.compile(rf"{re.escape(separator)}(?! )")  # Prose has a space after a comma.
    between_rows = (len(cells) - 1) * (len(lines) - 1)
    if between_rows and any(
        len(unspaced.findall(cell)) >= between_rows for cell in cells if "\n" in cell
    ):
        raise csv.Error("a quotation mark runs on into the next rows")


def _reader(lines: list[str], separator: str, *, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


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


def read_parquet(path: Path) -> list[Sheet]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            require_within_limits(path, rows=file.metadata.num_rows)
            # A column of bytes may hold the videos themselves.
            names = [field.name for field in file.schema_arrow if "binary" not in str(field.type)]
            columns = [column.to_pylist() for column in file.read(names).columns]
    except pa.ArrowException as error:
        raise InputError(f"{path} is damaged, or is not a Parquet file ({error}).") from None
    return [Sheet([names], lambda _: zip(*columns, strict=True))]


def read_frame(frame: pd.DataFrame) -> list[Sheet]:
    require_within_limits("The DataFrame", rows=len(frame))
    frame = frame.reset_index([n for n in frame.index.names if n and n not in frame.columns])
    header: Row = list(frame.columns)
    return [Sheet([header], lambda _: frame.itertuples(index=False, name=None))]


READERS = {
    "delimited": read_delimited,
    "workbook": read_workbook,
    "json lines": read_json_table,
    "parquet": read_parquet,
}

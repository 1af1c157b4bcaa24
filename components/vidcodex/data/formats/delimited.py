"""CSV and TSV, at whichever separator."""

import csv
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from vidcodex.data.formats.sheet import ROWS_ABOVE_HEADER, Row, Sheet, read_lines
from vidcodex.errors import InputError

SEPARATORS = ",;\t|"
MAX_TOP_LINES, MAX_TOP_LINE_LENGTH = 200, 20_000


def read_delimited(path: Path) -> list[Sheet]:
    lines = read_lines(path)
    top = [line[:MAX_TOP_LINE_LENGTH] for line in lines[:MAX_TOP_LINES]]
    return [_sheet(path, lines, top, separator) for separator in SEPARATORS]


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

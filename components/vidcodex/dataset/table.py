"""Read an annotation table as text, with nothing guessed about its values."""

import csv
import gzip
import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from vidcodex.errors import InputError
from vidcodex.params import Columns

OPTIONAL_COLUMNS = ("split", "group", "clip_start_s", "clip_end_s")
SEPARATORS = ",;\t|"
ROWS_ABOVE_HEADER = 20


def read_table(path: Path, columns: Columns) -> pd.DataFrame:
    """Give a column of stripped text for each field, and `row`, numbered as a spreadsheet does.

    `overflow` marks the rows that hold more values than the header has names.
    """
    wanted = columns.model_dump() | {name: name for name in OPTIONAL_COLUMNS}
    lines = _read_lines(path)
    header_row, separator, header = _find_header(path, lines, columns)
    for name in wanted.values():
        if header.count(_tidy(name)) > 1:
            raise InputError(f"{path} has two columns named '{name}'. Rename one.")

    rows = [
        (number, cells)
        for number, cells in _split_rows(path, lines, separator, skip=header_row)
        if any(cells) and [_tidy(cell) for cell in cells] != header
    ]
    if not rows:
        raise InputError(f"{path} has a header but no rows.")
    width = len(header)
    table = pd.DataFrame([cells[:width] + [""] * (width - len(cells)) for _, cells in rows])
    fields = {
        field: table[header.index(_tidy(name))] if _tidy(name) in header else ""
        for field, name in wanted.items()
    }
    overflow = [any(cells[width:]) for _, cells in rows]
    return pd.DataFrame({"row": [number for number, _ in rows], **fields, "overflow": overflow})


def _read_lines(path: Path) -> list[str]:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet", ".json", ".jsonl"):
        raise InputError(f"{path} is not a CSV or TSV file. Save it as CSV in UTF-8.")
    try:
        opener = gzip.open if path.suffix == ".gz" else open
        with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
            return list(file)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except (OSError, EOFError) as error:
        raise InputError(f"Cannot read the annotation table {path}: {error}") from None


def _find_header(path: Path, lines: list[str], columns: Columns) -> tuple[int, str, list[str]]:
    """Find the row and separator that give the most required names. A title may come first."""
    required = columns.model_dump()
    names = {_tidy(name) for name in required.values()}
    candidates = [
        (row, separator, [_tidy(cell) for cell in cells])
        for separator in SEPARATORS
        for row, line in enumerate(lines[:ROWS_ABOVE_HEADER], start=1)
        if any(
            cells := next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True))
        )
    ]
    if not candidates:
        raise InputError(f"{path} is empty.")
    best = max(candidates, key=lambda c: (len(names & set(c[2])), -c[0], len(c[2])))
    for field, name in required.items():
        if _tidy(name) not in best[2]:
            raise InputError(
                f"{path} has no '{name}' column. It has: {', '.join(best[2])}.\n"
                f"Rename the column, or pass --set data.columns.{field}=NAME"
            )
    return best


def _split_rows(
    path: Path, lines: list[str], separator: str, *, skip: int
) -> Iterator[tuple[int, list[str]]]:
    # Without `strict`, a quote that is never closed would swallow the rows after it.
    reader = csv.reader(lines[skip:], delimiter=separator, skipinitialspace=True, strict=True)
    number = skip
    try:
        for number, cells in enumerate(reader, start=skip + 1):
            yield number, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise InputError(
            f"Row {number + 1} of {path} cannot be read ({error}).\n"
            "Put a value that holds a quotation mark in quotes, and double the mark."
        ) from None


def _tidy(name: str) -> str:
    """Spell "Clip Start (s)" and "clip_start_s" alike."""
    return "_".join(re.findall(r"[^\W_]+", name.casefold()))

"""Where a table can come from: a file, a folder of them, or a DataFrame."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from vidcodex.data.formats.delimited import read_delimited
from vidcodex.data.formats.records import read_frame, read_json_lines, read_parquet
from vidcodex.data.formats.sheet import Sheet
from vidcodex.data.formats.workbook import read_workbook
from vidcodex.errors import InputError
from vidcodex.utils.files import TABLE_ENDINGS, table_kind

READERS = {
    "delimited": read_delimited,
    "workbook": read_workbook,
    "json lines": read_json_lines,
    "parquet": read_parquet,
}
UNREADABLE_ENDINGS = (".xls", ".xlsb", ".ods", ".numbers")

Source: TypeAlias = Path | pd.DataFrame


def table_files(source: Path) -> list[Path]:
    """Give the file itself, or a folder's tables, but for the lock files that editors leave."""
    if not source.is_dir():
        return [source]
    files = sorted(
        file
        for file in source.iterdir()
        if (table_kind(file) or file.suffix.lower() in UNREADABLE_ENDINGS)
        and not file.name.startswith((".", "~$"))
    )
    if not files:
        raise InputError(f"{source} holds no table. These endings count: {' '.join(TABLE_ENDINGS)}")
    return files


def read_sheets(source: Source) -> Iterator[tuple[str, list[Sheet]]]:
    """Yield each table's name, and the ways to read it."""
    if isinstance(source, pd.DataFrame):
        yield "The DataFrame", read_frame(source)
        return
    for file in table_files(source):
        if file.suffix.lower() in UNREADABLE_ENDINGS:
            raise InputError(f"{file} is in a format that is not read. Save it as .xlsx or CSV.")
        kind = "json lines" if file.suffix.lower() == ".json" else table_kind(file) or "delimited"
        try:
            yield str(file), READERS[kind](file)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"Cannot read the table {file}: {error}") from None


def is_folder(source: Source) -> bool:
    return isinstance(source, Path) and source.is_dir()

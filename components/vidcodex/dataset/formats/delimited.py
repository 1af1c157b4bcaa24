"""CSV and TSV, at whichever separator."""

import csv
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from vidcodex.dataset.formats.sheet import ROWS_ABOVE_HEADER, Row, Sheet, read_lines
from vidcodex.errors import InputError

SEPARATORS = ",;\t|"
MAX_HEADER_LENGTH = 100_000


def read_delimited(path: Path) -> list[Sheet]:
    lines = read_lines(path)
    # Line by line, so that an odd quotation mark in a title harms nothing else.
    top = [line[:MAX_HEADER_LENGTH] for line in lines[: ROWS_ABOVE_HEADER + 1]]
    return [
        Sheet(
            [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in top],
            partial(_split, path, lines, separator),
        )
        for separator in SEPARATORS
    ]


def _split(path: Path, lines: list[str], separator: str, skip: int) -> Iterator[Row]:
    # Without `strict`, a quote that is never closed would swallow the rows after it.
    reader = csv.reader(lines[skip:], delimiter=separator, skipinitialspace=True, strict=True)
    number = skip + 1
    try:
        for cells in reader:
            yield cells
            number += 1
    except csv.Error as error:
        raise InputError(
            f"Row {number} of {path} cannot be read ({error}).\n"
            "Put a value that holds a quotation mark in quotes, and double the mark."
        ) from None

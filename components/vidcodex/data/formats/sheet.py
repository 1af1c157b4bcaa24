"""What every format's reader gives, and the limits that they share."""

import gzip
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from vidcodex.errors import InputError

MAX_ROWS = 2_000_000
MAX_BYTES = 1_000_000_000  # Once uncompressed.
ROWS_ABOVE_HEADER = 20

Row = Sequence[object]


@dataclass(frozen=True)
class Sheet:
    """One way to read a file: a workbook's sheet, or text at one separator."""

    top: list[Row]  # The first rows, among which is the header.
    below: Callable[[int], Iterable[Row]]  # Gives the rows after the first so many.
    name: str = ""


def sheet_of(rows: list[Row], name: str = "") -> Sheet:
    return Sheet(rows[: ROWS_ABOVE_HEADER + 1], lambda skip: rows[skip:], name)


def require_within_limits(table: object, *, rows: int = 0, size: int = 0) -> None:
    if rows > MAX_ROWS or size > MAX_BYTES:
        raise InputError(
            f"{table} is past the limit of {MAX_ROWS:,} rows or {MAX_BYTES / 1e9:g} GB."
        )


def read_lines(path: Path) -> list[str]:
    require_within_limits(path, size=path.stat().st_size)
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
            lines, size = list[str](), 0
            while len(lines) <= MAX_ROWS and (line := file.readline(MAX_BYTES + 1 - size)):
                if "\0" in line:  # As in UTF-16.
                    raise UnicodeError
                lines.append(line)
                size += len(line)
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    require_within_limits(path, rows=len(lines), size=size)
    return lines

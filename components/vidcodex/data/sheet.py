"""What the reader of each table format gives, the limits on its size, and the text of a file."""

import gzip
import io
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from vidcodex.errors import InputError

MAX_ROWS = 2_000_000
MAX_BYTES = 1_000_000_000  # Once uncompressed.
ROWS_ABOVE_HEADER = 20
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# What UTF-8 looks like in Windows-1252: "donâ€™t", "cafÃ©", or two letters of another script.
SIGN = r"[^\x00-\x7fÀ-ÿ]"
GARBLED = re.compile(rf"ï»¿|(â€|[ÂÃ]){SIGN}|([Â-ß]{SIGN}|[à-ï]{SIGN}{{2}}){{2}}")

Row = Sequence[object]


@dataclass(frozen=True)
class Sheet:
    """One way to read a file: a workbook's sheet, or text at one separator."""

    top: list[Row]  # The first rows, among which is the header.
    below: Callable[[int], Iterable[Row]]  # Gives the rows after the first so many.
    name: str = ""
    numbers: Sequence[int] | None = None  # Of the rows, if they do not count on from the header.
    roles: Mapping[str, list[str]] = field(default_factory=dict)  # A field's columns, by type.
    is_headless: bool = False  # The reader made up the header, so any real one comes first.
    remarks: tuple[str, ...] = ()  # How the file was understood.


def sheet_of(rows: list[Row], name: str = "") -> Sheet:
    return Sheet(rows[: ROWS_ABOVE_HEADER + 1], lambda skip: rows[skip:], name)


def sheet_of_records(records: Sequence[Mapping[str, object]]) -> Sheet:
    names = list(dict.fromkeys(name for record in records for name in record))
    return Sheet([names], lambda _: ([record.get(n) for n in names] for record in records))


def require_within_limits(table: object, *, rows: int = 0, size: int = 0) -> None:
    if rows > MAX_ROWS or size > MAX_BYTES:
        raise InputError(
            f"{table} is past the limit of {MAX_ROWS:,} rows or {MAX_BYTES / 1e9:g} GB."
        )


def read_text(path: Path) -> tuple[str, tuple[str, ...]]:
    """Give a file's text, and a remark if its encoding could have been mistaken."""
    require_within_limits(path, size=path.stat().st_size)
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        raw = file.read(MAX_BYTES + 1)
    require_within_limits(path, size=len(raw))
    # Judging by one character turns its statistics off. They take some sound UTF-8 for cp1252.
    found = from_bytes(
        raw,
        cp_isolation=ENCODINGS,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if found is None or "\0" in (text := str(found)):
        raise InputError(
            f"{path} is not UTF-8 text, or has rows that were added in another encoding. "
            "Save all of it as 'CSV UTF-8'."
        )
    if found.encoding == "cp1252" and (garbled := GARBLED.search(text)):
        line = text.count("\n", 0, garbled.start()) + 1
        raise InputError(
            f"{path} mixes UTF-8 with Windows-1252, so line {line} would show '{garbled[0]}'.\n"
            "Open it as UTF-8, retype the characters that look wrong, and save it as 'CSV UTF-8'."
        )
    remark = f"{path.name} is Western European Windows text. If not, save it as 'CSV UTF-8'."
    return text, (remark,) if found.encoding == "cp1252" else ()


def split_lines(text: str, path: Path) -> list[str]:
    lines = list(islice(io.StringIO(text, newline=""), MAX_ROWS + 1))
    require_within_limits(path, rows=len(lines))
    return lines

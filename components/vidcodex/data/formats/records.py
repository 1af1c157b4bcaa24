"""JSON Lines, Parquet and DataFrames. Their field names stand for row 1."""

import json
from pathlib import Path

import pandas as pd

from vidcodex.data.formats.sheet import Row, Sheet, read_lines, require_within_limits
from vidcodex.errors import InputError


def read_json_lines(path: Path) -> list[Sheet]:
    records = [_record(line, f"Line {n} of {path}") for n, line in enumerate(read_lines(path), 1)]
    names = list(dict.fromkeys(name for record in records for name in record))
    return [Sheet([names], lambda _: ([record.get(n) for n in names] for record in records))]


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


def _record(line: str, place: str) -> dict[str, object]:
    try:
        record = json.loads(line.strip() or "{}", parse_int=str, parse_float=str)  # 1.0 stays 1.0.
        json.dumps(record, ensure_ascii=False).encode()  # Half an emoji is no text.
        if isinstance(record, dict):
            return {k: json.dumps(v) if isinstance(v, bool) else v for k, v in record.items()}
    except (ValueError, RecursionError):
        pass
    raise InputError(
        f"{place} is not one JSON object. A table is JSON Lines, with no list around it. "
        'Each line is a row: {"video": "a.mp4", ...}'
    )

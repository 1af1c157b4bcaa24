"""Write scores to a file, in the format that its ending names."""

import csv
import json
from collections.abc import Callable, Iterable
from dataclasses import fields
from itertools import islice
from pathlib import Path

from vidcodex.errors import InputError
from vidcodex.files import whole
from vidcodex.scoring.records import Score, ShownConcept
from vidcodex.spreadsheet import as_text

ROWS_PER_GROUP = 10_000
SNIFFED_BYTES = 1 << 20

Writer = Callable[[Iterable[Score], Path, list[str]], None]


def write_scores(scores: Iterable[Score], path: Path, labels: list[str]) -> None:
    """Write the records as they come. The file is whole or absent."""
    write = _writer_for(path)
    with whole(path) as draft:
        write(scores, draft, labels)


def require_writable(path: Path) -> None:
    """Refuse an unknown ending, and a file that holds no scores: it may be the annotations."""
    _writer_for(path)
    if path.is_file() and path.stat().st_size and not _holds_scores(path):
        raise InputError(f"{path} exists, and does not hold scores. Name another file.")


def _holds_scores(path: Path) -> bool:
    with path.open("rb") as file:
        if path.suffix.lower() == ".parquet":  # Its columns are named at its end.
            file.seek(max(path.stat().st_size - SNIFFED_BYTES, 0))
        text = file.read(SNIFFED_BYTES)
    return all(name in text for name in (b"clip_end_s", b"confidence", b"logit"))


def _writer_for(path: Path) -> Writer:
    writers = {".jsonl": _write_jsonl, ".csv": _write_csv, ".parquet": _write_parquet}
    if path.suffix.lower() not in writers or path.is_dir():
        raise InputError(f"Cannot write scores to {path}. Name a file: {', '.join(writers)}.")
    return writers[path.suffix.lower()]


def _write_jsonl(scores: Iterable[Score], path: Path, labels: list[str]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(score.to_dict()) + "\n" for score in scores)


def _write_csv(scores: Iterable[Score], path: Path, labels: list[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        for index, score in enumerate(scores):
            row = score.to_row(labels)
            if index == 0:
                writer.writerow(row)
            writer.writerow(as_text(v) if isinstance(v, str) else v for v in row.values())


def _write_parquet(scores: Iterable[Score], path: Path, labels: list[str]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    text, number = pa.string(), pa.float64()
    simple: dict[object, object] = {
        str: text,
        str | None: text,
        bool: pa.bool_(),
        float: number,
        float | None: number,
    }
    special = {
        "status": text,
        "warnings": pa.list_(text),
        "probabilities": pa.struct([(label, number) for label in labels]),
        "concepts": pa.list_(pa.struct([(f.name, simple[f.type]) for f in fields(ShownConcept)])),
    }
    schema = pa.schema([(f.name, special.get(f.name) or simple[f.type]) for f in fields(Score)])
    records = (score.to_dict() for score in scores)
    with pq.ParquetWriter(path, schema) as writer:
        while group := list(islice(records, ROWS_PER_GROUP)):
            writer.write_table(pa.Table.from_pylist(group, schema))

"""What scoring says about a clip, and the files that hold it, in the format of their ending."""

import codecs
import csv
import io
import json
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field, fields, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, Self

from vidcodex.errors import InputError
from vidcodex.scoring.decision import MAX_SHOWN
from vidcodex.utils.files import as_key, as_text, atomic_write
from vidcodex.video.sources import Remote, open_file, reaching

if TYPE_CHECKING:
    import pandas as pd

ROWS_PER_GROUP = 1_000
SNIFFED_BYTES = 1 << 20

Writer = Callable[[Iterable["Score"], Path, list[str]], None]


def statement(name: str, present: bool, *, checked: bool) -> str:
    return (name if present else f"not seen: {name}") + ("" if checked else " (unchecked)")


@dataclass(frozen=True)
class ShownConcept:
    id: str
    name: str
    present: bool
    probability: float
    attention: float
    contribution: float
    start_s: float
    end_s: float
    checked: bool = False  # `probability` is the rate at which people bore such claims out.

    @property
    def statement(self) -> str:
        return statement(self.name, self.present, checked=self.checked)


@dataclass(frozen=True, kw_only=True)
class Score:
    """`base`, `others` and the contributions of `concepts` add up to `logit`."""

    video: str
    clip_start_s: float | None = None
    clip_end_s: float | None = None
    status: Literal["ok", "partial", "error"]
    error: str | None = None
    warnings: list[str] = field(default_factory=list)
    model: str
    label: str | None = None
    confidence: float | None = None
    probabilities: dict[str, float] = field(default_factory=dict)
    logit: float | None = None
    base: float | None = None
    others: float | None = None
    concepts: list[ShownConcept] = field(default_factory=list)

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Self:
        return replace(cls(**record), concepts=[ShownConcept(**c) for c in record["concepts"]])

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def to_row(self, labels: list[str]) -> dict[str, Any]:
        """Flatten the record, into the same columns for every clip."""
        row: dict[str, Any] = self.to_dict() | {"warnings": "; ".join(self.warnings)}
        probabilities, concepts = row.pop("probabilities"), row.pop("concepts")
        for rank, concept in enumerate(concepts + [{}] * (MAX_SHOWN - len(concepts)), start=1):
            row |= {f"concept_{rank}_{f.name}": concept.get(f.name) for f in fields(ShownConcept)}
        return row | {f"probability_{label}": probabilities.get(label) for label in labels}


class Scores(list[Score]):
    """One record for each clip, in input order."""

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        labels = next((list(score.probabilities) for score in self if score.probabilities), [])
        return pd.DataFrame([score.to_row(labels) for score in self])


def write_scores(scores: Iterable[Score], path: Path, labels: list[str]) -> None:
    """Write the records as they come. The file is whole or absent."""
    write = _writer_for(path)
    with atomic_write(path) as draft:
        write(scores, draft, labels)


def require_writable(out: Path | Remote) -> None:
    """Refuse an unknown ending, and a file that holds no scores: it may be the annotations."""
    _writer_for(out)
    if is_file(out) and not _holds_only_scores(out):
        raise InputError(f"{out} exists, and does not hold scores. Name another file.")


def is_file(place: Path | Remote) -> bool:
    if isinstance(place, Path):
        return place.is_file()
    with reaching(place) as storage:
        return storage.isfile(place.path)


def has_added_columns(out: Path | Remote) -> bool:
    """Tell whether a person has added to earlier scores, as in a spreadsheet or a notebook."""
    with open_file(out) as file:
        try:
            names = _columns_in(file, _ending(out))
        except ValueError, TypeError, csv.Error:  # No writer of ours left it so.
            return True
    names -= {*_csv_columns([]), *(f.name for f in fields(Score))}
    return any(not name.startswith("probability_") for name in names)


def _columns_in(file: BinaryIO, ending: str) -> set[str]:
    if ending == ".parquet":
        import pyarrow.parquet as pq

        return set(pq.read_schema(file).names)
    lines = codecs.iterdecode(file, "utf-8-sig", "replace")
    if ending == ".csv":
        return set(next(csv.reader(lines), []))
    return {name for line in lines for name in dict(json.loads(line))}


def _holds_only_scores(out: Path | Remote) -> bool:
    with open_file(out) as file:
        if _ending(out) == ".parquet":  # Its columns are named at its end.
            file.seek(max(file.seek(0, io.SEEK_END) - SNIFFED_BYTES, 0))
        text = file.read(SNIFFED_BYTES)
    return not text or all(name in text for name in (b"clip_end_s", b"confidence", b"logit"))


def _ending(out: Path | Remote) -> str:
    return Path(str(out)).suffix.lower()


def _writer_for(out: Path | Remote) -> Writer:
    if _ending(out) not in WRITERS or (isinstance(out, Path) and out.is_dir()):
        raise InputError(f"Cannot write scores to {out}. Name a file: {', '.join(WRITERS)}.")
    return WRITERS[_ending(out)]


def _write_jsonl(scores: Iterable[Score], path: Path, labels: list[str]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(score.to_dict()) + "\n" for score in scores)


def _csv_columns(labels: list[str]) -> list[str]:
    return list(Score(video="", status="ok", model="").to_row(labels))


def _write_csv(scores: Iterable[Score], path: Path, labels: list[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(_csv_columns(labels))
        for score in scores:
            row = {
                k: as_text(v) if isinstance(v, str) else v for k, v in score.to_row(labels).items()
            }
            writer.writerow((row | {"video": as_key(score.video)}).values())


def _write_parquet(scores: Iterable[Score], path: Path, labels: list[str]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    text, number = pa.string(), pa.float64()
    simple: dict[object, object] = {bool: pa.bool_(), str: text, str | None: text}
    simple |= {float: number, float | None: number}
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


WRITERS: dict[str, Writer] = {
    ".jsonl": _write_jsonl,
    ".csv": _write_csv,
    ".parquet": _write_parquet,
}

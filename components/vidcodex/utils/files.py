"""Files: hash them, write them atomically, tell their kind, and keep formulas out of CSV cells."""

import filecmp
import hashlib
import json
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

PathLike = str | os.PathLike[str]
COMMON_ENDINGS = frozenset(
    ".3gp .asf .avi .dv .flv .gif .h264 .hevc .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts "
    ".mxf .ogv .ts .webm .wmv .y4m".split()
)
VIDEO_ENDINGS = COMMON_ENDINGS | frozenset(
    ".264 .265 .266 .360 .3g2 .3gpp .apv .av1 .avc .cine .dav .dif .divx .f4v .gxf .h265 .h266 "
    ".ifv .insv .ivf .lrf .lrv .lxf .m1v .m2t .m2v .mj2 .mjpeg .mjpg .mod .mpe .mqv .nut .obu "
    ".osv .qt .rm .rmvb .ser .tod .vc1 .vob .vro .vvc .wtv".split()
)
IMAGE_ENDINGS = frozenset(".bmp .jpeg .jpg .png .tif .tiff .webp".split())
TABLE_ENDINGS = {
    **dict.fromkeys([".csv", ".tsv", ".csv.gz", ".tsv.gz"], "delimited"),
    **dict.fromkeys([".xlsx", ".xlsm"], "workbook"),
    **dict.fromkeys([".jsonl", ".ndjson", ".jsonl.gz"], "json lines"),
    ".parquet": "parquet",
}
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_stamp(path: Path) -> str:
    """Give text that changes when the file is replaced or grows, or none if there is no file."""
    try:
        status = path.stat()
    except OSError, ValueError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def stamp_if_intact(path: Path, content_hash: str) -> str | None:
    """Give the file's stamp if it has this hash. While the stamp lasts, so does the content."""
    stamp = file_stamp(path)
    with suppress(OSError):
        if path.is_file() and file_hash(path) == content_hash:
            return stamp
    return None


def value_hash(*values: object) -> str:
    """Hash values that JSON can hold, the same way in every process."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a draft path that becomes `path` on success, so no reader sees half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(4)}-{path.name}")
    try:
        yield draft
        # A folder that another process finished first has the same content.
        if not (draft.is_dir() and path.is_dir()):
            draft.replace(path)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        draft.unlink(missing_ok=True)


def link_to_twin(path: Path, others: Iterable[Path]) -> None:
    """Store a file once: make it a hard link to one with the same content, if the disk allows."""
    for other in others:
        with suppress(OSError):
            if other != path and filecmp.cmp(path, other, shallow=False):
                with atomic_write(path) as draft:
                    draft.hardlink_to(other)
                return


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(path: Path, value: object, *, indent: int | None = 2) -> None:
    write_text(path, json.dumps(value, indent=indent, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def table_kind(path: Path) -> str | None:
    name = path.name.lower()
    return next((kind for ending, kind in TABLE_ENDINGS.items() if name.endswith(ending)), None)


def videos_beside(table: Path) -> Path:
    """Give the folder that a table's paths start from, unless the user names another."""
    return table if table.is_dir() else table.parent


def as_text(cell: str) -> str:
    is_formula = cell.startswith(FORMULA_STARTS) and not re.fullmatch(r"-[1-9][0-9]*", cell)
    return f"'{cell}" if is_formula else cell


def as_key(video: str) -> str:
    """Like `as_text`, but "-4xq.mp4" can run nothing, and stays as it is so that joins work."""
    return video if re.fullmatch(r"[-\w./ ]+", video) else as_text(video)

"""What a file's ending says that it is."""

from pathlib import Path

VIDEO_ENDINGS = frozenset(
    ".3gp .asf .avi .dv .flv .gif .h264 .hevc .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts "
    ".mxf .ogv .ts .webm .wmv .y4m".split()
)
TABLE_ENDINGS = {
    **dict.fromkeys([".csv", ".tsv", ".csv.gz", ".tsv.gz"], "delimited"),
    **dict.fromkeys([".xlsx", ".xlsm"], "workbook"),
    **dict.fromkeys([".jsonl", ".ndjson", ".jsonl.gz"], "json lines"),
    ".parquet": "parquet",
}


def table_kind(path: Path) -> str | None:
    name = path.name.lower()
    return next((kind for ending, kind in TABLE_ENDINGS.items() if name.endswith(ending)), None)


def videos_beside(table: Path) -> Path:
    """Give the folder that a table's paths start from, unless the user names another."""
    return table if table.is_dir() else table.parent

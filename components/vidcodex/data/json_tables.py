"""Read JSON Lines, or one JSON list of records."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from vidcodex.data.label_studio import is_task, sheet_of_tasks
from vidcodex.data.sheet import (
    Sheet,
    read_text,
    require_within_limits,
    sheet_of_records,
    split_lines,
)
from vidcodex.errors import InputError

SHAPES = 'A table is a list of objects, or one on each line: {"video": "a.mp4", "label": "x"}'


def read_json_table(path: Path) -> list[Sheet]:
    text, remarks = read_text(path)
    if text.lstrip().startswith("["):
        items = _parse(text, f"{path} is not one JSON list")
        require_within_limits(path, rows=len(items))
        records = [_record(item, f"Item {n} of {path}") for n, item in enumerate(items, 1)]
    else:
        records = []
        for number, line in enumerate(split_lines(text, path), 1):
            place = f"Line {number} of {path}"
            records.append(_record(_parse(line, f"{place} is not one JSON object"), place))
    sheet = sheet_of_tasks(records) if any(map(is_task, records)) else sheet_of_records(records)
    return [replace(sheet, remarks=(*remarks, *sheet.remarks))]


def _parse(text: str, complaint: str) -> Any:
    try:
        value = json.loads(text.rstrip() or "{}", parse_int=str, parse_float=str)  # 1.0 stays 1.0.
        json.dumps(value, ensure_ascii=False).encode()  # Half an emoji is no text.
    except (ValueError, RecursionError) as error:
        raise InputError(f"{complaint} ({error}).\n{SHAPES}") from None
    return value


def _record(value: object, place: str) -> dict[str, object]:
    if not isinstance(value, dict):
        raise InputError(f"{place} is not one JSON object.\n{SHAPES}")
    return {k: json.dumps(v) if isinstance(v, bool) else v for k, v in value.items()}

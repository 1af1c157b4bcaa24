"""Turn a table's cell into text. A list of sentences is one explanation."""

import ast
import datetime
import json
import re
import warnings
from contextlib import suppress
from typing import Any

import pandas as pd

from vidcodex.data.annotations import ONE_LABEL
from vidcodex.data.spelling import is_placeholder

IDS = ("video", "group")
MAY_BE_LISTS = ("label", "explanation")
QUOTED = r"""(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"""
PYTHON_LIST = re.compile(rf"\[\s*(?:{QUOTED}[,\s]*)+\]")  # NumPy prints no commas.
ENDS_A_SENTENCE = re.compile(r"""[.!?…]["'”’)]*$""")


def cell_text(cell: object, field: str, *, lists: bool) -> str:
    """Raises TypeError, with the end of a sentence about the row, if it holds several values."""
    if lists and field in MAY_BE_LISTS and (items := _items(cell)) is not None:
        texts = [text for item in items if (text := _text(item, is_id=False))]
        if len(texts) < 2:
            return "".join(texts)
        if field == "label":
            raise TypeError(f"has the labels {', '.join(texts)}. {ONE_LABEL}")
        sentences = (text for text in texts if not is_placeholder(text))
        return " ".join(s if ENDS_A_SENTENCE.search(s) else f"{s}." for s in sentences)
    return _text(cell, is_id=field in IDS)


def _items(cell: Any) -> list[object] | None:
    """Give a list's items, also where a CSV file holds it as JSON or as Python prints it."""
    if isinstance(cell, str):
        if not (text := cell.strip()).startswith(("[", "{")):
            return None
        with suppress(ValueError, RecursionError):
            cell = json.loads(text, parse_int=str, parse_float=str)
        if isinstance(cell, str) and PYTHON_LIST.fullmatch(text):
            with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
                cell = list(map(ast.literal_eval, re.findall(QUOTED, text)))
    match cell:
        case {"choices": list(items)} | {"text": list(items)}:  # Label Studio's JSON-MIN and CSV.
            return items
        case dict():
            return None
    return list(cell) if pd.api.types.is_list_like(cell) else None


def _text(cell: object, *, is_id: bool) -> str:
    if isinstance(cell, str):
        return cell.strip()
    if pd.api.types.is_list_like(cell):
        raise TypeError("has a list or an object where one value belongs. Give each value a row.")
    if pd.isna(cell):
        return ""
    if isinstance(cell, float) and is_id and cell.is_integer():
        return str(int(cell))  # One blank makes pandas turn a column of integers to floats.
    return str(cell.total_seconds() if isinstance(cell, datetime.timedelta) else cell)

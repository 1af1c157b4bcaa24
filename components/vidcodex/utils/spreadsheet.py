"""Keep users' text from becoming a formula when a CSV file is opened in a spreadsheet."""

import re

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_text(cell: str) -> str:
    is_formula = cell.startswith(FORMULA_STARTS) and not re.fullmatch(r"-[1-9][0-9]*", cell)
    return f"'{cell}" if is_formula else cell


def as_key(video: str) -> str:
    """Like `as_text`, but "-4xq.mp4" can run nothing, and stays as it is so that joins work."""
    return video if re.fullmatch(r"[-\w./ ]+", video) else as_text(video)

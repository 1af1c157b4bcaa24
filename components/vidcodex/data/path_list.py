"""Read the lists of mmaction2 and SlowFast: a path and a label on each line, and no header."""

import re
from collections.abc import Iterator
from pathlib import Path

from vidcodex.data.annotations import NO_FRAMES, ONE_LABEL
from vidcodex.data.sheet import ROWS_ABOVE_HEADER, Row, Sheet
from vidcodex.data.spelling import SPLIT_NAMES
from vidcodex.errors import InputError
from vidcodex.utils.files import IMAGE_ENDINGS, VIDEO_ENDINGS

VIDEO, IMAGE = ("|".join(map(re.escape, sorted(e))) for e in (VIDEO_ENDINGS, IMAGE_ENDINGS))
# A path ends at its ending, so both parts may hold spaces. With no ending, the label is a number.
ENTRY = re.compile(rf'"?([^\t"]+(?:{VIDEO}))"?\s*[\s,;]\s*"?([^\t,;|"]+|[\d, ]+)"?', re.IGNORECASE)
BARE_ENTRY = re.compile(r"([^\t,;|]*[^\s,;|])\s+(\d+)")
FRAMES = re.compile(rf"\S+(\s+\d+){{2,}}|.*(?:{IMAGE})\s.*", re.IGNORECASE)
SEVERAL_LABELS = re.compile(r"\d+([\s,]+\d+)+")
SEVERAL_NUMBERS = re.compile(r"-?[\d.]+(\s+-?[\d.]+)+|(\d+\.\d+\s+){2}.+")
TWO_FIELDS = "With no header, a line holds only a path and a label. Make it a CSV with the header"
MAX_LINE_LENGTH = 5_000


def path_list(path: Path, lines: list[str]) -> Sheet | None:
    """Give None unless most of the first lines are such entries."""
    top = [text for line in lines[:ROWS_ABOVE_HEADER] if (text := line.strip())]
    if 2 * sum(bool(_entry(line) or FRAMES.fullmatch(line)) for line in top) <= len(top):
        return None
    if not _entry(top[0]) and re.search(r"[\t,;|]", top[0]):  # A header, with unknown names.
        return None
    return Sheet(
        [["video", "label"]],
        lambda _: _rows(path, lines),
        numbers=range(1, len(lines) + 1),
        is_headless=True,
        remarks=(f"{path.name} has no header, so each line is a path and its label.",),
    )


def _entry(line: str) -> re.Match[str] | None:
    if len(line) > MAX_LINE_LENGTH:
        return None
    return ENTRY.fullmatch(line) or BARE_ENTRY.fullmatch(line)


def _rows(path: Path, lines: list[str]) -> Iterator[Row]:
    last_words = list[str]()
    for number, line in enumerate(map(str.strip, lines), start=1):
        entry = _entry(line)
        if FRAMES.fullmatch(line) and not ENTRY.fullmatch(line):
            raise InputError(f"Row {number} of {path} lists frames: {line}\n{NO_FRAMES}")
        if entry and SEVERAL_LABELS.fullmatch(entry[2]):
            raise InputError(f"Row {number} of {path} has the labels {entry[2]}. {ONE_LABEL}")
        if entry and SEVERAL_NUMBERS.fullmatch(entry[2]):
            raise InputError(
                f"Row {number} of {path} has several numbers after its path: {entry[2]}\n"
                f"{TWO_FIELDS} video,clip_start_s,clip_end_s,label if they are times."
            )
        last_words += entry[2].casefold().split()[-1:] if entry else []
        yield [] if line.startswith("# ") else entry.groups() if entry else [line]
    splits = [SPLIT_NAMES[word] for word in last_words if word in SPLIT_NAMES]
    if len(set(splits)) > 1 and 2 * len(splits) > len(last_words):  # "steam train" is a label.
        raise InputError(
            f"The lines of {path} end in the names of splits: {', '.join(sorted(set(splits)))}.\n"
            f"{TWO_FIELDS} video,label,split."
        )

"""Find a table's header, and the column that holds each field."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from vidcodex.data.sheet import Row, Sheet
from vidcodex.errors import InputError

OTHER_NAMES = {
    "video": "file_name filename file file_path filepath path url clip clip_name clip_path "
    "video_name video_path video_file video_file_name video_url",
    "label": "labels label_name class class_name category choice",
    "explanation": "explanations text caption captions sentence sentences description reason why",
}


class NoVideoColumnError(InputError):
    """The table may be about something other than clips."""


@dataclass(frozen=True)
class Header:
    sheet: Sheet
    row: int
    typed: list[str]
    fits: dict[str, list[int]]  # The columns that could hold each field, if any could.

    @property
    def places(self) -> dict[str, int]:
        return {field: columns[0] for field, columns in self.fits.items()}

    @property
    def unread(self) -> dict[int, str]:
        taken = self.places.values()
        return {n: name for n, name in enumerate(self.typed) if name and n not in taken}

    def rows(self) -> Iterator[tuple[int, Row]]:
        """Yield the rows below it, with their numbers."""
        below, numbers = self.sheet.below(self.row), self.sheet.numbers
        return zip(numbers, below, strict=True) if numbers else enumerate(below, self.row + 1)


def find_header(
    table: str,
    sheets: list[Sheet],
    fields: Mapping[str, str],
    *,
    required: tuple[str, ...],
    settable: bool,
) -> Header:
    """Find the sheet and row that give the most of the fields. A title may come first.

    Args:
        table: Its name, for messages.
        sheets: The ways to read it.
        fields: Each field's column name.
        required: The fields that it must have.
        settable: The names are those of `data.columns`, so one that was changed must be there.
    """
    candidates = [
        Header(sheet, row, typed, _fits(sheet, typed, fields, settable=settable))
        for sheet in sheets
        for row, cells in enumerate(sheet.top, start=1)
        if any(typed := [str(cell).strip() for cell in cells])
    ]
    if any("video" in c.fits and not c.sheet.is_headless for c in candidates):
        candidates = [c for c in candidates if not c.sheet.is_headless]
    if not candidates:
        raise NoVideoColumnError(f"{table} is empty.")
    best = max(
        candidates, key=lambda c: (len(c.fits), len(_as_named(c, fields)), -c.row, len(c.typed))
    )
    for field, name in fields.items():
        option = f", or pass --set data.columns.{field}=NAME" if settable else ""
        found = [best.typed[column] for column in best.fits.get(field, [])]
        if len(set(map(tidy, found))) > 1:
            raise InputError(
                f"{table} has several columns that could be the {field}: {', '.join(found)}.\n"
                f"Rename the right one to '{name}'{option}"
            )
        if found[1:]:
            raise InputError(f"{table} has two columns named '{tidy(found[0])}'. Rename one.")
        if not found and (field in required or (settable and name not in (field, ""))):
            raise (NoVideoColumnError if field == "video" else InputError)(
                f"{table} has no '{name}' column. It has: {', '.join(filter(None, best.typed))}.\n"
                f"Rename the column{option}"
            )
    needed = {tidy(best.typed[best.places[f]]) for f in {*required, *OTHER_NAMES} & set(best.fits)}
    if len(rivals := {c.sheet.name for c in candidates if needed <= set(map(tidy, c.typed))}) > 1:
        raise InputError(
            f"{table} has annotations on several sheets: {', '.join(sorted(rivals))}.\n"
            "Put them on one, or hide the others."
        )
    return _with_remark(best, fields)


def tidy(name: str) -> str:
    """Spell "Clip Start (s)" and "clip_start_s" alike."""
    return "_".join(re.findall(r"[^\W_]+", name.casefold()))


def _fits(
    sheet: Sheet, typed: list[str], fields: Mapping[str, str], *, settable: bool
) -> dict[str, list[int]]:
    names, wanted, fits = list(map(tidy, typed)), set(map(tidy, fields.values())), {}
    for field, name in fields.items():
        choices = [[tidy(name)]] if name else []
        if not settable:
            choices.append([field])
        if name == field if settable else field == "video":
            roles = [tidy(column) for column in sheet.roles.get(field, [])]
            if roles and name not in roles:  # It goes before a column that only has the name.
                choices = []
            choices.append(
                [n for n in roles or OTHER_NAMES.get(field, "").split() if n not in wanted]
            )
        found = ([n for n, own in enumerate(names) if own in choice] for choice in choices)
        if columns := next(filter(None, found), None):
            fits[field] = columns
    return fits


def _as_named(header: Header, fields: Mapping[str, str]) -> list[str]:
    return [f for f, n in header.places.items() if tidy(header.typed[n]) in (f, tidy(fields[f]))]


def _with_remark(header: Header, fields: Mapping[str, str]) -> Header:
    named = _as_named(header, fields)
    taken = [f"'{header.typed[n]}' is the {f}" for f, n in header.places.items() if f not in named]
    if not taken:
        return header
    remarks = (*header.sheet.remarks, f"Of the columns, {', '.join(taken)}.")
    return replace(header, sheet=replace(header.sheet, remarks=remarks))

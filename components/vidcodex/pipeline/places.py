"""Find a table or videos that lie outside the project, after a move or a copy of either.

params.yaml is the user's, so where each of its paths last led is noted in .vidcodex/places.json.
A relative path leads to the data that came along with the project, or else to what stayed behind.
An absolute path is never bent: if a copy of its data came along, the user must choose.
"""

import logging
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from vidcodex.errors import InputError
from vidcodex.utils.files import PathLike, read_json, write_json

NOTES = ".vidcodex/places.json"
STAYED = (
    "The project is in a new place, without %s, so it still reads %s. If that is wrong, change %s "
    "in params.yaml."
)

log = logging.getLogger(__name__)


def spell(path: PathLike, project: Path) -> str:
    """Write a path for params.yaml: from the project, if one folder could be copied with both."""
    typed = Path(path).absolute()
    # A link near the project is kept, since in a copy it may lead elsewhere.
    folders = [*reversed(typed.parents), *([typed] if typed.is_dir() else [])]
    spellings = (os.path.relpath(f.resolve() / typed.relative_to(f), project) for f in folders)
    nearest = min(
        (Path(text) for text in spellings if _is_same(_from(project, text), typed)),
        key=lambda relative: relative.parts.count(".."),
        default=typed,
    )
    place = _from(project, nearest)
    return str(nearest if _may_be_copied(Path(os.path.commonpath([place, project]))) else place)


def remember(project: Path, value: str) -> None:
    """Note that a path in a new project's params.yaml means just what it says."""
    _note(project, value, project / value)


def find(project: Path, name: str, value: str) -> Path:
    """Give the place that the parameter `name`, whose path is `value`, stands for.

    Raises:
        InputError: The project was moved or copied, and either of two places could be meant.
    """
    named = found = project / (path := Path(value).expanduser())
    if not path.is_absolute() and _from(project, path).is_relative_to(project):
        return named
    home, before = map(Path, noted) if (noted := _notes(project).get(value)) else (None, None)
    if path.is_absolute():
        if home != project:
            _require_no_twin(project, name, named, is_moved=bool(home))
    elif home and before and before.exists() and not _is_same(named, before):
        if not _came_along(named, before, project):
            found = before
            if home != project:
                log.warning(STAYED, value, before, name)
        elif not (home / "params.yaml").exists():  # The project left its data, for other data.
            raise _undecided(project, name, here=named, there=before)
    if found.exists() and (home, before) != (project, _from(project, found)):
        _note(project, value, found)
    return found


def _require_no_twin(project: Path, name: str, named: Path, *, is_moved: bool) -> None:
    """Release 0.1.0 noted no place, so a project beside the original is what shows a copy."""
    for ours, theirs in _counterparts(project, named):
        twin = ours / named.relative_to(theirs)
        if _is_same(twin, named):
            return
        if not named.exists() and twin.exists() and ours != twin:
            raise _undecided(project, name, here=twin, there=named)
        if named.exists() and _came_along(twin, named, project):
            beside = theirs.glob("*/" * len(project.relative_to(ours).parts) + "flows/retrain.py")
            if is_moved or any(file.parents[1] != project for file in beside):
                raise _undecided(project, name, here=twin, there=named)
            if twin != ours:
                log.warning("%s is %s, so the project does not read %s.", name, named, twin)
                return


def _counterparts(project: Path, named: Path) -> Iterator[tuple[Path, Path]]:
    """Pair each folder that may be a copy, nearest first, with each that may be its original."""
    for ours in (project, *project.parents):
        if _may_be_copied(ours):
            yield from ((ours, theirs) for theirs in (*reversed(named.parents), named))


def _came_along(copy: Path, original: Path, project: Path) -> bool:
    """A folder that holds the project always exists, so it must also hold some of the original."""
    if not project.is_relative_to(folder := _from(project, copy)):
        return copy.exists()
    if not original.is_dir() or not _may_be_copied(folder):
        return False
    names = (entry.name for entry in original.glob("[!.]*"))
    return any((folder / n).exists() and not project.is_relative_to(folder / n) for n in names)


def _may_be_copied(folder: Path) -> bool:
    """No one copies / or /home, so what only those hold together is unrelated."""
    return folder not in (Path("/"), *Path(os.path.expanduser("~")).parents)  # noqa: PTH111


def _undecided(project: Path, name: str, *, here: Path, there: Path) -> InputError:
    """Either choice is spelled otherwise than the value in doubt, and so settles it."""
    ours = os.path.relpath(here, project) if ".." not in here.parts else _from(project, here)
    theirs = f"\nTo go on with {there}, set it to {os.path.relpath(there, project)}"
    return InputError(
        f"The project was moved or copied. It read {there}, and now lies beside "
        f"{_from(project, here)}.\nTo read that, set {name} in params.yaml to {ours}"
        + (theirs if there.exists() else "")
    )


def _from(project: Path, path: PathLike) -> Path:
    return Path(os.path.normpath(project / path))


def _is_same(one: Path, other: Path) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)


def _notes(project: Path) -> dict[str, list[str]]:
    try:
        return read_json(project / NOTES)
    except FileNotFoundError, ValueError:
        return {}


def _note(project: Path, value: str, place: Path) -> None:
    with suppress(PermissionError):  # Someone else's project can still be read.
        write_json(
            project / NOTES, _notes(project) | {value: [str(project), str(_from(project, place))]}
        )

"""Let DVC notice changes in what lies outside a project: the table, the videos and the library.

Listing the videos' folder as a dependency would fail when the project is inside it, and hash files
that the table never names. So `prepare` has links to just these files as outputs. When a file
changes, so does the output, and DVC runs the stage again.
"""

import ast
import os
import shutil
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from vidcodex.files import file_hash, value_hash, write_json
from vidcodex.stages import STAGES
from vidcodex.stages.layout import Layout

PACKAGE = Path(__file__).parents[1]
DATA_FILES = ("*.html", "*.js", "*.txt")


def watch(layout: Layout, tables: Iterable[Path], videos: Iterable[Path]) -> None:
    sources = {stage: _sources(stage) for stage in STAGES}
    write_json(
        layout.code_hashes,
        {stage: value_hash(*map(file_hash, paths)) for stage, paths in sources.items()},
    )
    _link(layout, "table", tables)
    _link(layout, "library", sorted(set().union(*sources.values())))
    _link(layout, "videos", videos)


def mark_stale(layout: Layout) -> None:
    """Make the next `dvc repro` run `prepare` again."""
    (layout.watched / "table" / "stale").touch()


def _link(layout: Layout, name: str, targets: Iterable[Path]) -> None:
    shutil.rmtree(folder := layout.watched / name, ignore_errors=True)
    folder.mkdir(parents=True)
    root = Path(os.path.relpath(layout.root.resolve(), folder.resolve()))
    for number, target in enumerate(targets):
        is_inside = target.is_relative_to(layout.root)  # Then the link moves with the project.
        # DVC stops at a link that leads nowhere, and its error shows only this name.
        (folder / f"{number}-{target.name[-50:]} (if missing, use vidcodex run)").symlink_to(
            root / target.relative_to(layout.root) if is_inside else target.absolute()
        )


def _sources(stage: str) -> list[Path]:
    """List the library's files that a stage imports, directly or not, and the data beside them."""
    found: set[Path] = set()
    pending = [PACKAGE / "stages" / f"{stage}.py"]
    while pending:
        if (path := pending.pop()) not in found and path.is_file():
            found |= {path, *(file for kind in DATA_FILES for file in path.parent.glob(kind))}
            pending += _imports(path)
    return sorted(found)


@cache
def _imports(path: Path) -> list[Path]:
    """List the files that its imports may mean. A package stands for all of its modules."""
    files = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.module and node.module.startswith("vidcodex"):
            module = PACKAGE.parent.joinpath(*node.module.split("."))
            names = [module / alias.name for alias in node.names]
            files += [name.with_suffix(".py") for name in (module, *names)]
            files += [file for name in names for file in name.glob("*.py")]
    return files

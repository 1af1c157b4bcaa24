"""Commands that take annotations: a table, or a folder."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import vidcodex
from vidcodex.cli.console import log, next_steps, say, wrote
from vidcodex.cli.options import AsJson, Preset, Settings, Table, Videos
from vidcodex.errors import InputError
from vidcodex.utils.logs import output_to


def init(
    folder: Annotated[Path, Argument(help="Where to make the project.")],
    annotations: Annotated[
        Path,
        Option(help="A folder of clips for each label, a table, or a folder of tables."),
    ],
    videos: Videos = None,
    settings: Settings = None,
    preset: Preset = "default",
) -> None:
    """Make a project for your own data."""
    from vidcodex.params import parse_settings

    params = parse_settings(settings or [])
    project = vidcodex.init(
        folder, annotations=annotations, videos=videos, params=params, preset=preset
    )
    say(f"Project   {folder}, with its settings in params.yaml", next_steps(project.folder, "run"))


def check(
    table: Annotated[
        Path | None,
        Argument(help="A table, or a folder of clips or of tables. Default: this project's."),
    ] = None,
    videos: Videos = None,
    text_only: Annotated[bool, Option("--text-only", help="Open no video.")] = False,
    as_json: AsJson = False,
    preview: Annotated[
        Path | None, Option(help="Write a page of clips as the model will see them.")
    ] = None,
    row: Annotated[list[int] | None, Option(help="A row to preview. May be repeated.")] = None,
    settings: Settings = None,
    preset: Preset = "default",
) -> None:
    """Report every problem in the annotations and videos, and what a run would do about each."""
    from vidcodex.params import parse_settings

    if table:
        found = vidcodex.check(
            table,
            videos=videos,
            text_only=text_only,
            preview=preview,
            rows=row or [],
            params=parse_settings(settings or []),
            preset=preset,
        )
    elif videos or settings or preset != "default":
        raise InputError("Name a table. A project's own is checked as its params.yaml says.")
    else:
        found = vidcodex.Project().check(text_only=text_only, preview=preview, rows=row or [])
    if as_json:
        typer.echo(json.dumps(found.to_dict()))
        for remark in found.remarks:
            log.info("%s", remark)
        for warning in (*found.warnings, *(f"A run would stop. {o}" for o in found.obstacles)):
            log.warning("%s", warning)
    else:
        say(repr(found), *wrote(preview))


def discover(
    table: Table,
    out: Annotated[Path, Option(help="The folder for the vocabulary and its page.")],
    curation: Annotated[Path | None, Option(help="A curation.yaml to apply.")] = None,
    settings: Settings = None,
    preset: Preset = "default",
) -> None:
    """Find the concepts in a table's explanations. Opens no video, and needs no project."""
    from vidcodex.params import parse_settings

    params = parse_settings(settings or [])
    with output_to(out / "discover.log"):
        vocabulary = vidcodex.discover(
            table, out=out, curation=curation, params=params, preset=preset
        )
    say(
        "".join(f"{step.capitalize():>12}" for step in vocabulary.funnel),
        "".join(f"{count:>12}" for count in vocabulary.funnel.values()),
        f"{vocabulary.coverage:.1%} of the explained training clips have a concept.",
        f"{len(vocabulary.restatements)} phrases were left out for restating a label.",
        f"Read and correct the concepts in {out / 'vocabulary.html'}",
    )

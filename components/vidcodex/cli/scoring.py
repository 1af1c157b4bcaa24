"""Commands that score clips."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import vidcodex
from vidcodex.cli.console import log
from vidcodex.cli.options import AsJson, Model
from vidcodex.cli.text import describe_score, say
from vidcodex.errors import InputError

if TYPE_CHECKING:
    from vidcodex.scoring.records import Score

SOME_CLIPS_FAILED = 3
MAX_WARNINGS = 10


def score(
    paths: Annotated[list[Path], typer.Argument(help="Video files, and folders of them.")],
    out: Annotated[Path, typer.Option(help="A .jsonl, .csv or .parquet file.")],
    model: Model = None,
) -> None:
    """Give each clip a label, and the concepts behind it."""
    from vidcodex.scoring.output import write_scores, writer_for

    writer_for(out)
    bundle = vidcodex.load_model(model)
    statuses, labels = Counter[str](), Counter[str]()

    def counted() -> Iterator["Score"]:
        for record in bundle.stream(paths):
            statuses[record.status] += 1
            labels.update([record.label] if record.label else [])
            if record.error and statuses.total() - statuses["ok"] <= MAX_WARNINGS:
                log.warning("%s: %s", record.video, record.error)
            yield record

    write_scores(counted(), out, bundle.labels)
    say(
        f"Wrote {out}: " + ", ".join(f"{n} {status}" for status, n in statuses.most_common()),
        *(f"{clips:7}  {label}" for label, clips in labels.most_common()),
    )
    if statuses["error"]:
        raise typer.Exit(SOME_CLIPS_FAILED)


def explain(
    video: Annotated[Path, typer.Argument(help="A video file.", dir_okay=False)],
    model: Model = None,
    as_json: AsJson = False,
) -> None:
    """Show one clip's label, and the concepts behind it."""
    (record,) = vidcodex.load_model(model).score([video])
    if as_json:
        typer.echo(json.dumps(record.to_dict()))
    if record.status == "error":
        raise InputError(f"{record.video}: {record.error}")
    if not as_json:
        say(*describe_score(record))

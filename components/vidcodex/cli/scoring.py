"""Commands that score clips."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import vidcodex
from vidcodex.cli.console import log
from vidcodex.cli.explanations import describe_explanation
from vidcodex.cli.options import AsJson, Model, Videos
from vidcodex.cli.text import say
from vidcodex.errors import InputError

if TYPE_CHECKING:
    from vidcodex.scoring.records import Score

SOME_CLIPS_FAILED = 3
MAX_WARNINGS = 10


def score(
    paths: Annotated[
        list[Path], typer.Argument(help="Videos, folders of them, or tables of clips.")
    ],
    out: Annotated[Path, typer.Option(help="A .jsonl, .csv or .parquet file.")],
    model: Model = None,
    videos: Videos = None,
    window: Annotated[
        float | None, typer.Option(help="Score windows of this many seconds.")
    ] = None,
    step: Annotated[float | None, typer.Option(help="Seconds between windows' starts.")] = None,
) -> None:
    """Give each clip a label, and the concepts behind it."""
    from vidcodex.scoring.output import require_writable, write_scores

    require_writable(out)
    bundle = vidcodex.load_model(model)
    statuses, labels = Counter[str](), Counter[str]()

    def counted() -> Iterator["Score"]:
        for record in bundle.stream(paths, videos=videos, window_s=window, step_s=step):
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
    fix: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CONCEPT=0|1", help="Correct a concept, and decide again. May be repeated."
        ),
    ] = None,
    as_json: AsJson = False,
    html: Annotated[
        Path | None, typer.Option(help="Also write a page with the clip's frames.")
    ] = None,
) -> None:
    """Show one clip's label, and the concepts behind it."""
    from vidcodex.scoring.corrections import parse_fixes

    explanation = vidcodex.explain(video, model=model, fix=parse_fixes(fix or []), html=html)
    record = explanation.score
    if as_json:
        typer.echo(json.dumps(record.to_dict()))
    if record.status == "error":
        raise InputError(f"{record.video}: {record.error}")
    if not as_json:
        say(*describe_explanation(explanation), *[f"Wrote {html}"] * bool(html))

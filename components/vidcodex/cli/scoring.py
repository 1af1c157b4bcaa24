"""Commands that score clips."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import vidcodex
from vidcodex.cli.console import describe_explanation, say, wrote
from vidcodex.cli.options import AsJson, Device, Model
from vidcodex.errors import InputError

if TYPE_CHECKING:
    from vidcodex.scoring.batch import Summary

SOME_CLIPS_FAILED = 3


def score(
    paths: Annotated[
        list[str],
        Argument(help="Videos, folders of them, tables of clips, or URLs like s3://clips/."),
    ],
    out: Annotated[str, Option(help="A file, such as scores.csv. Its ending picks the format.")],
    model: Model = None,
    videos: Annotated[
        str | None, Option(help="The folder or URL that a table's paths start from.")
    ] = None,
    window: Annotated[float | None, Option(help="Score windows of this many seconds.")] = None,
    step: Annotated[float | None, Option(help="Seconds between windows' starts.")] = None,
    device: Device = "auto",
    update: Annotated[
        bool, Option("--update", help="Keep the last update's records, and score what changed.")
    ] = False,
    html: Annotated[
        Path | None, Option(help="Also write a page of the least certain clips.")
    ] = None,
) -> None:
    """Give each clip a label, and the concepts behind it. With RAY_ADDRESS, a cluster does."""
    summary = vidcodex.score(
        paths,
        out,
        model=model,
        device=device,
        update=update,
        html=html,
        videos=videos,
        window_s=window,
        step_s=step,
    )
    say(*_describe_summary(summary, out), *wrote(html))
    if summary.statuses["error"]:
        raise typer.Exit(SOME_CLIPS_FAILED)


def _describe_summary(summary: Summary, out: str) -> list[str]:
    counts = ", ".join(f"{clips} {status}" for status, clips in summary.statuses.most_common())
    lines = [f"Wrote {out}: {counts or 'no records'}"]
    lines += [f"{clips:7}  {label}" for label, clips in summary.labels.most_common()]
    if summary.scored:
        lines.append(
            f"Scored {summary.scored} in {summary.seconds:.1f} s, "
            f"{summary.scored / summary.seconds:.1f} clips a second, on {summary.provider}"
        )
    if (earlier := summary.statuses.total() - summary.scored) > 0:
        absent = (
            f", {summary.absent} of them for clips that were not found" if summary.absent else ""
        )
        lines.append(f"Kept {earlier} from an earlier run{absent}")
    return lines


def explain(
    video: Annotated[str, Argument(help="A video file.")],
    model: Model = None,
    device: Device = "auto",
    fix: Annotated[
        list[str] | None,
        Option(metavar="CONCEPT=0|1", help="Correct a concept, and decide again. May be repeated."),
    ] = None,
    as_json: AsJson = False,
    html: Annotated[Path | None, Option(help="Also write a page with the clip's frames.")] = None,
) -> None:
    """Show one clip's label, and the concepts behind it."""
    from vidcodex.scoring.explanation import parse_fixes

    fixes = parse_fixes(fix or [])
    explanation = vidcodex.explain(video, model=model, device=device, fix=fixes, html=html)
    record = explanation.score
    if as_json:
        typer.echo(json.dumps(record.to_dict()))
    if record.status == "error":
        raise InputError(f"{record.video}: {record.error}")
    if not as_json:
        say(*describe_explanation(explanation), *wrote(html))

"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

Table = Annotated[Path, Argument(help="A table with video, label and explanation columns.")]
Videos = Annotated[
    Path | None, Option(help="The folder that video paths start from. Default: the table's.")
]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Set a parameter. May be repeated.")
]
Preset = Annotated[str, Option(help="A named set of parameters: default, fast, accurate or paper.")]
Model = Annotated[
    str | None,
    Option(help="A bundle folder or an MLflow model URI. Default: the project's champion."),
]
Device = Annotated[
    Literal["auto", "cpu", "cuda"],
    Option(help="What runs the backbone. cuda fails if it cannot, and auto falls back."),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]

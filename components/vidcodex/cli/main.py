"""The `vidcodex` command."""

import sys
from typing import Annotated

import typer

from vidcodex import __version__
from vidcodex.cli import data, project, registry, scoring
from vidcodex.cli.console import log, show_records
from vidcodex.errors import PATH_MISTAKES, InputError, VidcodexError
from vidcodex.utils.processes import claim_process

COMMANDS = (  # In the order of a project's life.
    *(project.demo, data.init, data.check, data.discover, project.run),
    *(scoring.score, scoring.explain, registry.models, registry.promote, registry.rollback),
    *(project.schedule, project.upgrade, project.clean, project.ablate, project.ui, project.stage),
)
FOR_TRAINING = "dvc fastcluster prefect ray sentence_transformers spacy timm torch".split()
ONLY_SCORES = (
    "This installation can only score, and only with RAY_ADDRESS unset. "
    "For the rest, install vidcodex without --no-deps."
)


def main() -> None:
    claim_process()
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback(invoke_without_command=True)(_options)
    for command in COMMANDS:
        app.command()(command)
    show_records()
    try:
        app(prog_name="vidcodex")
    except VidcodexError as error:
        _fail(error)
    except OSError as error:
        _fail((InputError if isinstance(error, PATH_MISTAKES) else VidcodexError)(str(error)))
    except ModuleNotFoundError as error:
        if (name := str(error.name).partition(".")[0]) not in FOR_TRAINING:
            raise
        _fail(InputError(f"This needs {name}. {ONLY_SCORES}"))


def _options(version: Annotated[bool, typer.Option("--version")] = False) -> None:
    """Train video classifiers that explain themselves, and score clips with them."""
    if version:
        typer.echo(__version__)


def _fail(error: VidcodexError) -> None:
    log.error("%s", error)
    sys.exit(error.exit_status)

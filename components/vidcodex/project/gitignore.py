"""Keep what a run makes, and secrets, out of git, whenever and wherever `git init` is typed."""

import logging
import os
import shlex
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from vidcodex.params import SAMPLE, Params

MADE = ("/.vidcodex/", "/build/", "/logs/", "/mlflow.db", "/mlruns/")
# The splits belong in git, even where a rule such as *.csv keeps the data out.
RULES = (*MADE, "__pycache__/", "!/splits.csv")
DVC_RULES = ("/config.local", "/tmp", "/cache")  # DVC writes these only if git came first.

log = logging.getLogger(__name__)


def keep_out_of_git(project: Path, params: Params) -> None:
    """Add the rules that the project's two .gitignore files lack, and tell what git has already."""
    sample = ["/sample/"] if params.data.annotations == SAMPLE else []
    _add_rules(project / ".gitignore", [*RULES, *sample])
    if (project / ".dvc").is_dir():
        _add_rules(project / ".dvc/.gitignore", DVC_RULES)
    if tracked := _tracked(project, [*MADE, *(f"/.dvc{rule}" for rule in DVC_RULES)]):
        log.warning(
            "git already tracks files that do not belong in it. In the project's folder, type: "
            "git rm -r --cached %s\nEarlier commits still hold them, so change any secret that "
            "was in .dvc/config.local or .vidcodex/prefect/password.",
            shlex.join(tracked),
        )


def _add_rules(file: Path, rules: Iterable[str]) -> None:
    """A rule of the user's for the same name stands, whichever way it goes."""

    def subject(rule: str) -> str:
        return rule.strip().lstrip("!").strip("/")

    text = file.read_text("utf-8-sig", "replace") if file.exists() else ""
    known = set(map(subject, text.splitlines()))
    if missing := "".join(f"{rule}\n" for rule in rules if subject(rule) not in known):
        with file.open("a", encoding="utf-8") as end:
            end.write(missing if not text or text.endswith("\n") else f"\n{missing}")


def _tracked(project: Path, rules: Iterable[str]) -> list[str]:
    """List those of these places in which git tracks a file that it is told to ignore."""
    if not shutil.which("git"):
        return []
    places = [rule.strip("/") for rule in rules]
    command = ["git", "ls-files", "-z", "--cached", "--ignored", "--exclude-standard", *places]
    files = os.fsdecode(subprocess.run(command, cwd=project, capture_output=True).stdout).split(
        "\0"
    )
    return [place for place in places if any(Path(file).is_relative_to(place) for file in files)]

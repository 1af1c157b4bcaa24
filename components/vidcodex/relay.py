"""Carry log records and errors from a child process to its parent, as JSON lines on stderr."""

import json
import logging
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from vidcodex.errors import InputError, VidcodexError

SWITCH = "VIDCODEX_RELAY"
MARK = "vidcodex-event "

log = logging.getLogger(__name__)


def parent_is_listening() -> bool:
    return SWITCH in os.environ


class RelayFormatter(logging.Formatter):
    """The child's side. A record with an `exit_status` is the error that ends the child."""

    def format(self, record: logging.LogRecord) -> str:
        extras = {key: getattr(record, key, None) for key in ("progress", "exit_status")}
        return MARK + json.dumps({"level": record.levelno, "text": record.getMessage(), **extras})


def run_child(
    command: Sequence[str], *, folder: Path, env: Mapping[str, str], log_file: Path
) -> str:
    """Run a command, log its records as ours, raise its error as ours, and return its stdout."""
    log_file.parent.mkdir(exist_ok=True)
    failure, chatter = None, []
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stdout:
        with subprocess.Popen(
            command,
            cwd=folder,
            env={**os.environ, **env, SWITCH: "1"},
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        ) as child:
            for line in child.stderr or []:
                if not line.startswith(MARK):
                    chatter.append(line)
                elif (event := json.loads(line.removeprefix(MARK)))["exit_status"]:
                    failure = event
                else:
                    log.log(event["level"], event["text"], extra={"progress": event["progress"]})
        stdout.seek(0)
        output = stdout.read()
    with log_file.open("a", encoding="utf-8") as file:
        file.writelines([output, *chatter])
    if child.returncode == 0:
        return output
    if failure:
        is_input = failure["exit_status"] == InputError.exit_status
        raise (InputError if is_input else VidcodexError)(failure["text"])
    cause = "".join(chatter[-5:]).strip() or f"A step ended with status {child.returncode}."
    raise VidcodexError(f"{cause}\nThe log is {log_file}")

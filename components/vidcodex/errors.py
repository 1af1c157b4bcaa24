"""Errors whose message is all that the user needs, and which failures are worth another try."""

import sqlite3

PATH_MISTAKES = (PermissionError, FileExistsError, NotADirectoryError, IsADirectoryError)


class VidcodexError(Exception):
    """A failure with a known cause. The command line prints it without a traceback."""

    exit_status = 1


class TransientError(VidcodexError):
    """The same step may pass the next time, as after a lost worker or connection."""


class UnreachableError(TransientError):
    """A service that the user has named does not answer."""


class InputError(VidcodexError):
    """Bad input or usage. The message names the cause and the remedy."""

    exit_status = 2


class NotInMlflowError(InputError):
    """MLflow has no such run, model, version or alias."""


class NoConceptsError(InputError):
    """The explanations hold no statement that recurs often enough to be a concept."""


class VideoError(InputError):
    """One clip cannot be read. A batch goes on without it."""


def busy(project: object, activity: str = "run") -> InputError:
    return InputError(f"Another {activity} is under way in {project}. Wait for it, or stop it.")


def ray_failure(text: str) -> VidcodexError:
    """Ray gives a worker's fault as text. One that died, or ran out of memory, may pass."""
    return (TransientError if "died" in text or "MemoryError" in text else VidcodexError)(text)


def is_transient(error: object) -> bool:
    """Tell whether a step that raised `error` may pass if it is tried again, unchanged."""
    if isinstance(error, (*PATH_MISTAKES, FileNotFoundError)):
        return False
    is_out_of_gpu_memory = type(error).__name__ == "OutOfMemoryError"
    outside_causes = TransientError, OSError, MemoryError, sqlite3.OperationalError
    return is_out_of_gpu_memory or isinstance(error, outside_causes)

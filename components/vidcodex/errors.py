"""Errors whose message is all that the user needs."""


class VidcodexError(Exception):
    """A failure with a known cause. The command line prints it without a traceback."""

    exit_status = 1


class DiskFullError(VidcodexError):
    """Trying again will not help until someone makes room."""


class InputError(VidcodexError):
    """Bad input or usage. The message names the cause and the remedy."""

    exit_status = 2


class BusyError(InputError):
    def __init__(self, project: object, activity: str = "run") -> None:
        super().__init__(f"Another {activity} is under way in {project}. Wait for it, or stop it.")


class NotInMlflowError(InputError):
    """MLflow has no such run, model, version or alias."""


class NoConceptsError(InputError):
    """No statement recurs often enough to be a concept."""


class VideoError(InputError):
    """One clip cannot be read. A batch goes on without it."""

"""Errors whose message is all that the user needs."""


class VidcodexError(Exception):
    """A failure with a known cause. The command line prints it without a traceback."""

    exit_status = 1


class InputError(VidcodexError):
    """Bad input or usage. The message names the cause and the remedy."""

    exit_status = 2


class NoConceptsError(InputError):
    """No statement recurs often enough to be a concept."""


class VideoError(InputError):
    """One clip cannot be read. A batch goes on without it."""

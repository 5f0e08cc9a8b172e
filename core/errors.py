"""The two ways a check fails. Each message is one or two sentences written for the user."""


class SecondOpinionError(Exception):
    """A failure that is shown as a message, never as a traceback."""

    exit_status = 1


class InputError(SecondOpinionError):
    """A file, text or option cannot be used as given."""

    exit_status = 2


class ModelError(SecondOpinionError):
    """A model or a server failed."""


def gist(error: BaseException | str) -> str:
    """Return the first line of a library's error, short enough to quote in one of ours."""
    lines = str(error).strip().splitlines()
    first = lines[0] if lines else type(error).__name__
    return first[:200].rstrip(". ")

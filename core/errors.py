"""The ways in which a check fails. Each message is one or two sentences written for the user."""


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


class OptionError(InputError):
    """A refusal that an option would cure. The page shows its `problem`, and names its own control for the `option`."""

    def __init__(self, problem: str, option: str, remedy: str) -> None:
        super().__init__(problem, option, remedy)
        self.problem = problem
        self.option = option

    def __str__(self) -> str:
        return f"{self.problem} {self.args[-1]}"

from core.errors import InputError


class OptionError(InputError):
    """A refusal that an option would cure. The page shows its `problem`, and names its own control for the `option`."""

    def __init__(self, problem: str, option: str, remedy: str) -> None:
        super().__init__(problem, option, remedy)
        self.problem = problem
        self.option = option

    def __str__(self) -> str:
        return f"{self.problem} {self.args[-1]}"

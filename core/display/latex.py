"""The simple LaTeX of a model's working, as plain text. What is not understood stays as it was written.

pylatexenc would do more, but needs memory that doubles with each nested accent.
"""

import re
from html.entities import html5

# As in Pandoc, a lone dollar sign opens a formula only if it hugs one, so that "$5 or $6" stays money.
FORMULA = re.compile(
    r"""
      \\\( (.{1,400}?) \\\)
    | \\\[ (.{1,400}?) \\\]
    | \$\$ (.{1,400}?) \$\$
    | \$ (?!\s) ([^$\n]{1,400}) (?<!\s) \$ (?!\d)
    | \\boxed\{ ([^{}]{1,400}) \}
    """,
    re.DOTALL | re.VERBOSE,
)
STYLED = re.compile(r"\\(?:boxed|text\w*|math\w+)\{([^{}]*)\}")
FRACTION = re.compile(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}")
COMMAND = re.compile(r"\\([A-Za-z]+|.)")
PASSES = 3  # each takes off one level of braces

# Most commands have the name of their HTML entity, as \times and \alpha do.
OTHER_SYMBOLS = {"cdot": "·", "circ": "°", "infty": "∞", "neq": "≠", "to": "→", "sqrt": "√", "dot": r"\dot"}
OTHER_SYMBOLS |= {"left": "", "right": "", "quad": " ", ",": " ", " ": " ", "%": "%", "$": "$"}


def plain(formula: re.Match[str]) -> str:
    """A match of `FORMULA`, as text."""
    text = formula[formula.lastindex or 0]
    for _ in range(PASSES):
        text = FRACTION.sub(_fraction, STYLED.sub(r"\1", text))
    text = COMMAND.sub(_symbol, text).replace("^°", "°")
    return " ".join(text.split()) or formula[0]


def _fraction(match: re.Match[str]) -> str:
    parts = [part if part.isalnum() else f"({part})" for part in match.groups()]
    return "/".join(parts)


def _symbol(match: re.Match[str]) -> str:
    name = match[1]
    return OTHER_SYMBOLS.get(name, html5.get(f"{name};", match[0]))

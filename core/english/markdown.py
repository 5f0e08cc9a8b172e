"""The one Markdown parser, which serves the reader and the renderer."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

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
PRODUCT = re.compile(r"(?<=\d)\*(?=\d)")  # as emphasis, "2*3*4" would read as 234
RULES = ("list", "heading", "table", "emphasis", "backticks")
"""Those that the reader and the renderer both use."""


@cache
def parser(*rules: str) -> MarkdownIt:
    """A parser with only these of markdown-it's rules. A formula is one token, with its match in `meta`."""
    made = MarkdownIt("zero").enable(["newline", *rules])
    made.disable(["text_join", "fragments_join"])  # joined texts would no longer be found in the source
    made.inline.ruler.before("escape", "verbatim", _read_verbatim)
    return made


def _read_verbatim(state: StateInline, silent: bool) -> bool:
    """Keep a formula, or the sign of a product, from being read as markup."""
    formula = FORMULA.match(state.src, state.pos, state.posMax)
    found = formula or PRODUCT.match(state.src, state.pos)
    if not found:
        return False
    if not silent:
        token = state.push("formula" if formula else "text", "", 0)
        token.content, token.meta = found[0], {"match": found}
    state.pos = found.end()
    return True

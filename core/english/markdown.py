"""The one Markdown parser, and the one walk over its tokens, which serve the reader and the renderer."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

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
LINK_SIGNS = {"link_open": "[", "link_close": ")"}
RULES = ("list", "heading", "table", "emphasis", "backticks")
"""Those that the reader and the renderer both use."""


@cache
def parser(*rules: str) -> MarkdownIt:
    """A parser with only these of markdown-it's rules. A formula is one token, with its match in `meta`."""
    made = MarkdownIt("zero").enable(["newline", *rules])
    made.disable(["text_join", "fragments_join"])  # joined texts would no longer be found in the source
    made.inline.ruler.before("escape", "verbatim", _read_verbatim)
    return made


def placed(tokens: Iterable[Token], source: str) -> Iterator[tuple[Token, range]]:
    """Yield each token with its place in the source, which is empty for a block's tag or a text that was changed.

    The parser keeps no places, but its tokens come in order and as they were written.
    """
    place = range(0)
    for token in chain.from_iterable(map(_opened, tokens)):
        written = token.content or ("" if token.block else token.markup or LINK_SIGNS.get(token.type, ""))
        start = source.find(written, place.stop)
        place = range(start, start + len(written)) if start >= 0 else range(place.stop, place.stop)
        yield token, place


def _opened(token: Token) -> list[Token]:
    """Give a span of code an opening, a text and a closing, as emphasis has."""
    if token.type != "code_inline":
        return [token]
    return [
        Token("code_open", "code", 1, markup=token.markup),
        Token("text", "", 0, content=token.content),
        Token("code_close", "code", -1, markup=token.markup),
    ]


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

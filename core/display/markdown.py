"""A model's Markdown as safe HTML, in which each letter still knows its place in the source.

There are no links, images or raw HTML: all of those stay text. LaTeX is shown as plain text.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape

# As in Pandoc, a lone dollar sign opens a formula only if it hugs one, so that "$5 or $6" stays money.
FORMULA = re.compile(
    r"\\\(.{1,400}?\\\)|\\\[.{1,400}?\\\]|\$\$.{1,400}?\$\$|\$(?!\s)[^$\n]{1,400}(?<!\s)\$(?!\d)|\\boxed\{[^{}]{1,400}\}",
    re.DOTALL,
)
TEXTS = ("text", "text_special", "code_inline", "fence", "formula")
NOWHERE = -1


@dataclass(frozen=True)
class Piece:
    """Text as it is shown, and for each of its letters the place in the source that it comes from."""

    text: str
    places: Sequence[int]


class Document:
    """A parsed text. Its `pieces` are what a reader sees, in order."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._cursor = 0
        self._parts = [part for token in _parser().parse(source) for part in self._parts_of(token)]
        self.pieces = [part for part in self._parts if isinstance(part, Piece)]

    def html(self, draw: Callable[[Piece], Markup] = lambda piece: escape(piece.text)) -> Markup:
        return Markup().join(draw(part) if isinstance(part, Piece) else part for part in self._parts)

    def _parts_of(self, token: Token) -> Iterator[Piece | Markup]:
        if token.type == "inline":
            for child in token.children or []:
                yield from self._parts_of(child)
        elif token.type in TEXTS:
            yield from self._text_of(token)
        elif token.type == "softbreak":  # a model's line break is meant
            yield Markup("<br>")
        elif not token.hidden:
            yield _tag(token)

    def _text_of(self, token: Token) -> Iterator[Piece | Markup]:
        if token.type == "formula":
            yield self._piece(token.content, _plain_formula(token.content))
        elif token.type == "fence":
            yield Markup("<pre>")
            for line in token.content.splitlines():
                yield from (self._piece(line, line), Markup("\n"))
            yield Markup("</pre>")
        elif token.type == "code_inline":
            yield from (Markup("<code>"), self._piece(token.content, token.content), Markup("</code>"))
        else:
            yield self._piece(token.content, token.content)

    def _piece(self, written: str, shown: str) -> Piece:
        """The parser keeps no places, but its texts come in order and as they were written."""
        start = self._source.find(written, self._cursor)
        if start < 0:
            return Piece(shown, [NOWHERE] * len(shown))
        self._cursor = start + len(written)
        return Piece(shown, [start + index * len(written) // len(shown) for index in range(len(shown))])


def _tag(token: Token) -> Markup:
    if token.type.startswith("heading"):  # an answer's headings must not join the page's outline
        return Markup('<p class="heading">' if token.nesting > 0 else "</p>")
    if token.nesting < 0:
        return Markup("</{}>").format(token.tag)
    if "start" in token.attrs:
        return Markup('<ol start="{}">').format(token.attrs["start"])
    return Markup("<{}>").format(token.tag)


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("zero", {"maxNesting": 100})
    parser.enable(["list", "heading", "hr", "fence", "table", "emphasis", "backticks", "escape", "newline"])
    parser.disable(["text_join", "fragments_join"])  # joined texts would no longer be found in the source
    parser.inline.ruler.before("escape", "formula", _read_formula)
    return parser


def _read_formula(state: StateInline, silent: bool) -> bool:
    formula = FORMULA.match(state.src, state.pos, state.posMax)
    if not formula:
        return False
    if not silent:
        state.push("formula", "", 0).content = formula[0]
    state.pos = formula.end()
    return True


def _plain_formula(latex: str) -> str:
    from pylatexenc.latex2text import LatexNodes2Text  # slow to import, and few answers need it

    try:
        plain: str = LatexNodes2Text().latex_to_text(latex)
    except Exception:  # it has no error of its own for a malformed formula
        return latex
    return " ".join(plain.split()) or latex

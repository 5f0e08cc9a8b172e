"""A model's Markdown or JSON as safe HTML, in which each letter still knows its place in the source.

There are no links, images or raw HTML: all of those stay text. LaTeX is shown as plain text, where it is
simple; pylatexenc would do more, but needs memory that doubles with each nested accent.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from html.entities import html5

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape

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

RULES = ("list", "heading", "hr", "fence", "table", "emphasis", "backticks", "escape")
MOST_CELLS = 50_000  # that a text's bars and lines could make; short rows are filled up with empty ones
TIMES = re.compile(r"(?<=\d)\*\d")
TEXTS = ("text", "text_special", "code_inline", "fence", "formula")
FOLD = Markup('<details class="set-aside"><summary>{}</summary><p>{}</p></details>')
NOWHERE = -1  # the place of a letter that the parser changed


@dataclass(frozen=True)
class Piece:
    """Text as it is shown, and for each of its letters the place in the source that it comes from."""

    text: str
    places: Sequence[int]


class Document:
    """A parsed text. Its `pieces` are what a reader sees, in order. Each of `folds` is put away under its title."""

    def __init__(self, source: str, folds: Mapping[range, str] | None = None) -> None:
        self._source = source
        self._cursor = 0
        self._parts: list[Piece | Markup] = []
        for fold, title in (folds or {}).items():
            self._parse(source[self._cursor : fold.start])
            self._parts.append(FOLD.format(title, source[fold.start : fold.stop].strip()))
            self._cursor = fold.stop
        self._parse(source[self._cursor :])
        self.pieces = [part for part in self._parts if isinstance(part, Piece)]

    def html(self, draw: Callable[[Piece], Markup] = lambda piece: escape(piece.text)) -> Markup:
        return Markup().join(draw(part) if isinstance(part, Piece) else part for part in self._parts)

    def _parse(self, text: str) -> None:
        for token in _tokens(text):
            self._parts += self._parts_of(token)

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
            yield self._piece(token.content, token.meta["plain"])
        elif token.type == "fence":
            yield Markup("<pre>")
            for line in f"{token.info}\n{token.content}".strip("\n").splitlines():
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
def _parser(*rules: str) -> MarkdownIt:
    parser = MarkdownIt("zero").enable(["newline", *rules])
    parser.disable(["text_join", "fragments_join"])  # joined texts would no longer be found in the source
    parser.inline.ruler.before("escape", "formula", _read_formula)
    parser.inline.ruler.before("emphasis", "product", _read_product)
    return parser


def _tokens(source: str) -> list[Token]:
    """Markdown drops a row's spare cells and lists that nest too deep. A text that would lose words stays plain."""
    if _is_json(source):
        return [Token("fence", "code", 0, content=source.strip())]
    is_huge_table = source.count("|") * source.count("\n") > MOST_CELLS
    if not is_huge_table:
        tokens = _parser(*RULES).parse(source)
        if _letters(source) == sum(_letters(token.content + token.info) for token in tokens):
            return tokens
    return _parser().parse(source)


def _is_json(text: str) -> bool:
    with suppress(ValueError, RecursionError):
        return isinstance(json.loads(text), dict | list)
    return False


def _letters(text: str) -> int:
    return sum(map(str.isalpha, text))


def _read_formula(state: StateInline, silent: bool) -> bool:
    formula = FORMULA.match(state.src, state.pos, state.posMax)
    if not formula:
        return False
    if not silent:
        token = state.push("formula", "", 0)
        token.content = formula[0]
        token.meta["plain"] = _plain(formula)
    state.pos = formula.end()
    return True


def _read_product(state: StateInline, silent: bool) -> bool:
    """As emphasis, "2*3*4" would read as 234."""
    if not TIMES.match(state.src, state.pos):
        return False
    if not silent:
        state.pending += "*"
    state.pos += 1
    return True


def _plain(formula: re.Match[str]) -> str:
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

"""A model's Markdown or JSON as safe HTML, in which each letter still knows its place in the source.

There are no links, images or raw HTML: all of those stay text. LaTeX is shown as plain text, where it is
simple; pylatexenc would do more, but needs memory that doubles with each nested accent.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from html.entities import html5

from markdown_it.token import Token
from markupsafe import Markup, escape

from core.english.markdown import RULES, parser, placed

STYLED = re.compile(r"\\(?:boxed|text\w*|math\w+)\{([^{}]*)\}")
FRACTION = re.compile(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}")
COMMAND = re.compile(r"\\([A-Za-z]+|.)")
PASSES = 3  # each takes off one level of braces

# Most commands have the name of their HTML entity, as \times and \alpha do.
OTHER_SYMBOLS = {"cdot": "·", "circ": "°", "infty": "∞", "neq": "≠", "to": "→", "sqrt": "√", "dot": r"\dot"}
OTHER_SYMBOLS |= {"left": "", "right": "", "quad": " ", ",": " ", " ": " ", "%": "%", "$": "$"}

MOST_CELLS = 50_000  # that a text's bars and lines could make; short rows are filled up with empty ones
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
        self._parts: list[Piece | Markup] = []
        cursor = 0
        for fold, title in (folds or {}).items():
            self._parts += _parts(source[cursor : fold.start], cursor)
            self._parts.append(FOLD.format(title, source[fold.start : fold.stop].strip()))
            cursor = fold.stop
        self._parts += _parts(source[cursor:], cursor)
        self.pieces = [part for part in self._parts if isinstance(part, Piece)]

    def html(self, draw: Callable[[Piece], Markup] = lambda piece: escape(piece.text)) -> Markup:
        return Markup().join(draw(part) if isinstance(part, Piece) else part for part in self._parts)


def _parts(text: str, offset: int) -> Iterator[Piece | Markup]:
    """The words and the tags of a text that starts at `offset` in the source."""
    for token, place in placed((child for block in _tokens(text) for child in block.children or [block]), text):
        if token.type in ("formula", "code_line", "text", "text_special", "inline"):
            shown = _plain(token.meta["match"]) if token.type == "formula" else token.content
            sources = (place.start + index * len(place) // len(shown) for index in range(len(shown)))
            yield Piece(shown, [offset + source if place else NOWHERE for source in sources])
            if token.type == "code_line":
                yield Markup("\n")
        elif token.type == "softbreak":  # a model's line break is meant
            yield Markup("<br>")
        elif not token.hidden:
            yield _tag(token)


def _tag(token: Token) -> Markup:
    if token.type.startswith("heading"):  # an answer's headings must not join the page's outline
        return Markup('<p class="heading">' if token.nesting > 0 else "</p>")
    if token.nesting < 0:
        return Markup("</{}>").format(token.tag)
    if "start" in token.attrs:
        return Markup('<ol start="{}">').format(token.attrs["start"])
    return Markup("<{}>").format(token.tag)


def _tokens(source: str) -> list[Token]:
    """Markdown drops a row's spare cells and lists that nest too deep. A text that would lose words stays plain."""
    if _is_json(source):
        return _code(source.strip())
    is_huge_table = source.count("|") * source.count("\n") > MOST_CELLS
    tokens = [] if is_huge_table else parser(*RULES, "hr", "fence", "escape").parse(source)
    if is_huge_table or _letters(source) != sum(_letters(token.content + token.info) for token in tokens):
        return parser().parse(source)
    parts = [_code(f"{one.info}\n{one.content}") if one.type == "fence" else [one] for one in tokens]
    return [token for part in parts for token in part]


def _code(text: str) -> list[Token]:
    """A block of code, a line at a time, since the parser takes the indentation off each."""
    lines = [Token("code_line", "", 0, content=line) for line in text.strip("\n").splitlines()]
    return [Token("pre_open", "pre", 1), *lines, Token("pre_close", "pre", -1)]


def _is_json(text: str) -> bool:
    with suppress(ValueError, RecursionError):
        return isinstance(json.loads(text), dict | list)
    return False


def _letters(text: str) -> int:
    return sum(map(str.isalpha, text))


def _plain(formula: re.Match[str]) -> str:
    """A formula in LaTeX, as plain text."""
    text = formula[formula.lastindex or 0]
    for _ in range(PASSES):
        text = FRACTION.sub(_fraction, STYLED.sub(r"\1", text))
    text = COMMAND.sub(_symbol, text).replace("^°", "°")
    return " ".join(text.split()) or formula[0]


def _fraction(match: re.Match[str]) -> str:
    return "/".join(part if part.isalnum() else f"({part})" for part in match.groups())


def _symbol(match: re.Match[str]) -> str:
    return OTHER_SYMBOLS.get(match[1], html5.get(f"{match[1]};", match[0]))

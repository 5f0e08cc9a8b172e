"""The statements in an answer's Markdown and JSON, and the markup that holds each one."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from core.english import statements
from core.english.answers import is_yes_or_no_question, plain_words, stems, yes_or_no_word
from core.english.sentences import LIST_MARKER, sentences
from core.english.times import times_in
from core.english.traced import Holder, Traced, joined, written
from core.english.turns import BREAK

# Python's spelling of JSON counts too. A string that was cut off has no closing quote.
JSON_TOKEN = re.compile(
    r"""\s*(?:(?P<quote>["'])(?P<string>(?:\\.|(?!(?P=quote))[^\\\n])*)(?:(?P=quote)|\\?\s*\Z)"""
    r"|(?P<word>(?i:true|false|null|none)|-?\d[\d.e+-]*)|(?P<sign>[][{}:,]))"
)
DEEPEST = 20  # levels of JSON; what is nested deeper is read as text
LONGEST_LEAD_IN = 12  # words; a longer sentence may claim something of its own before its colon


@dataclass
class Outline:
    """An answer's statements, with an empty one between paragraphs. `holders` are in order from the inside out."""

    question: str = ""
    lines: list[Traced] = field(default_factory=list)
    holders: list[Holder] = field(default_factory=list)
    numbers: list[list[Traced]] = field(default_factory=list)
    """Those of the items of each numbered list."""
    parents: list[Holder] = field(default_factory=list)
    """The first line of each list item, which cannot go and leave the lines under it."""

    def ink_from(self, line: int) -> list[int]:
        return [position for statement in self.lines[line:] for position in statement.ink]


@dataclass
class Node:
    """A value in JSON. Its characters, from `start` up to `end`, include its key."""

    start: int
    end: int
    key: Traced
    value: Traced = field(default_factory=Traced)
    sign: str = ""
    """What opens it: a quote, a bracket or a brace."""
    children: list["Node"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.key.text.replace("_", " ")


def outline_of(body: Traced, question: str = "") -> Outline:
    outline = Outline(question if is_yes_or_no_question(question) else "")
    cursor = 0
    for node in _json_in(body):
        _Markdown(outline, body[cursor : node.start]).read()
        _read_json(outline, body, node)
        cursor = node.end
    _Markdown(outline, body[cursor:]).read()
    return outline


@cache
def _parser() -> MarkdownIt:
    """A fence is not read as one: what a model puts in it is its answer all the same."""
    parser = MarkdownIt("zero").enable(["list", "heading", "table", "blockquote", "emphasis", "backticks", "link"])
    return parser.disable(["text_join", "fragments_join"])  # joined texts would no longer be found in the source


class _Markdown:
    """Reads line by line, by what the parser says of each, so that a line which it passes over is still read."""

    def __init__(self, outline: Outline, source: Traced) -> None:
        self.outline = outline
        source = Traced(source.text.replace("\r\n", " \n").replace("\r", "\n"), source.places)
        self.rows = source.split("\n")
        self.source = source
        self.starts = [0]
        for row in self.rows:
            self.starts.append(self.starts[-1] + len(row.text) + 1)
        tokens: list[Token] = []
        _parser().block.parse(source.text, _parser(), {}, tokens)
        self.blocks = [(token, range(*token.map)) for token in tokens if token.map]
        self.ink: list[list[int]] = []  # of the statements in each line
        self.lead_ins: dict[int, list[int]] = {}  # by the line after
        self.denying = range(0)  # the lines whose items are said to be absent

    def read(self) -> None:
        headings = self._lines_of("heading_open")
        tables = self._lines_of("table_open")
        items = self._lines_of("list_item_open")
        for number, row in enumerate(self.rows):
            first = len(self.outline.lines)
            if not row.text.strip():
                self.outline.lines.append(Traced())
            elif number in headings and not any(times_in(row.text)):
                self._introduce(row.text, range(number + 1, len(self.rows)))
            elif number in tables:
                self._read_row(number, tables[number])
            else:
                self._read_line(number, items.get(number))
            self.ink.append(self.outline.ink_from(first))
        self._hold()

    def _lines_of(self, kind: str) -> dict[int, range]:
        """For each line in a block of that kind, the lines of the innermost."""
        return {number: lines for token, lines in self.blocks if token.type == kind for number in lines}

    def _introduce(self, lead_in: str, lines: range) -> None:
        self.denying = lines if statements.denies(lead_in) else range(0)

    def _read_line(self, number: int, item: range | None) -> None:
        row = self.rows[number]
        line = self._inline(_unmarked(row))
        is_fence = line.text.startswith(("```", "~~~")) and len(line.text.split()) == 1
        if is_fence or not any(map(str.isalnum, line.text)):
            return
        is_item = bool(item) or _unmarked(row) != row.strip()
        if line.text.endswith(":") and (not is_item or statements.presence(line.text) is False):
            line = self._before_lead_in(number, line, item or range(number + 1, len(self.rows)))
        elif is_item and number in self.denying:
            line = statements.denial(line)
        elif not is_item:
            self.denying = range(0)
        if line.text.startswith(("[x] ", "[X] ", "[ ] ")):  # a checklist
            line = statements.denial(line[4:]) if line.text[1] == " " else line[4:]
        for part in line.split(BREAK):
            self.outline.lines += statements.of_line(part, "" if is_item else self.outline.question)

    def _before_lead_in(self, number: int, line: Traced, introduced: range) -> Traced:
        last = sentences(line.text)[-1]
        self._introduce(last.text, introduced)
        if len(plain_words(last.text)) > LONGEST_LEAD_IN or yes_or_no_word(last.text) or any(times_in(last.text)):
            return line
        if not last.start:
            self.lead_ins[self._next(number + 1)] = self._whole(range(number, number + 1))
        return line[: last.start].strip()

    def _read_row(self, number: int, table: range) -> None:
        if number < table.start + 2:  # the header, and the rule under it
            return
        columns = self._cells(table.start)
        cells = self._cells(number)
        if all(statements.presence(cell.text) is not None for cell in cells):  # then the header names the things
            for column, cell in zip(columns, cells, strict=False):
                self.outline.lines += statements.of_row([("", column), ("", cell)])
            return
        names = [column.text for column in columns] + [""] * len(cells)
        if len(cells) > 1 and statements.presence(cells[1].text) is not None:
            names[1] = ""  # straight after the thing, it is about the thing, whatever its column is called
        self.outline.lines += statements.of_row(list(zip(names, cells, strict=False)))

    def _cells(self, number: int) -> list[Traced]:
        return [self._inline(cell.strip()) for cell in self.rows[number].strip().strip("|").split("|")]

    def _inline(self, line: Traced) -> Traced:
        """Without the signs of emphasis, code and links. The parser keeps no places, but its tokens are in order."""
        kept: list[Traced] = []
        opened: list[tuple[int, Traced]] = []
        cursor = 0

        def take(text: str) -> Traced:
            nonlocal cursor
            start = cursor
            cursor = max(line.text.find(text, cursor) + len(text), cursor)
            return line[start:cursor]

        for token in _parser().parseInline(line.text)[0].children or []:
            if token.nesting > 0:
                opened.append((len(kept), take(token.markup or "[")))
            elif token.nesting < 0:
                first, opening = opened.pop()
                closing = take(token.markup or ")")
                if opening.text == "*" and first and kept[first - 1].text[-1:].isdigit():  # "2*3*4" is not 234
                    kept[first:] = [opening, *kept[first:], closing]
                else:
                    self.outline.holders.append(Holder(joined(kept[first:]).ink, opening.raw + closing.raw))
            elif token.type == "code_inline":
                opening = take(token.markup)
                kept.append(take(token.content))
                self.outline.holders.append(Holder(kept[-1].ink, opening.raw + take(token.markup).raw))
            elif token.content:
                kept.append(take(token.content))
        return joined([*kept, line[cursor:]]).strip()

    def _hold(self) -> None:
        outline = self.outline
        for number, ink in enumerate(self.ink):
            outline.holders.append(Holder(ink, self._whole(range(number, number + 1))))
        for token, lines in reversed(self.blocks):
            ink = [position for number in lines for position in self.ink[number]]
            if token.type == "list_item_open":
                outline.parents.append(Holder(self.ink[lines.start], ink))
            elif token.type in ("table_open", "bullet_list_open", "ordered_list_open"):
                outline.holders.append(Holder(ink, self.lead_ins.get(lines.start, []) + self._whole(lines)))
            if token.type == "ordered_list_open":
                outline.numbers.append(list(self._numbers(token.level + 1, lines)))

    def _numbers(self, level: int, lines: range) -> Iterator[Traced]:
        for token, item in self.blocks:
            if token.type == "list_item_open" and token.level == level and item.start in lines:
                row = self.rows[item.start]
                start = row.text.find(token.info)
                yield row[start : start + len(token.info)]

    def _whole(self, lines: range) -> list[int]:
        """The lines with their breaks. A paragraph takes the empty lines after it along."""
        stop = lines.stop
        if not lines.start or not self.rows[lines.start - 1].text.strip():
            stop = self._next(stop)
        return self.source[self.starts[lines.start] : self.starts[stop]].raw

    def _next(self, number: int) -> int:
        """The first line from this one on that is not empty."""
        return next((n for n in range(number, len(self.rows)) if self.rows[n].text.strip()), len(self.rows))


def _unmarked(row: Traced) -> Traced:
    while (marker := LIST_MARKER.match(row.text)) and marker.end():
        row = row[marker.end() :]
    return row.strip()


def _json_in(body: Traced) -> Iterator[Node]:
    """Each list or object with a string in it, which stands at the start of a line or after a colon."""
    cursor = 0
    for place, character in enumerate(body.text):
        if place < cursor or character not in "[{":
            continue
        if body.text[:place].rstrip(" \t").removesuffix("json")[-1:] in ("", "\n", ":", "`"):
            node, cursor = _parsed(body, place)
            if node and any(quote in body.text[place:cursor] for quote in "\"'"):
                yield node


def _parsed(body: Traced, cursor: int) -> tuple[Node | None, int]:
    """The value that starts there, and where reading stopped. JSON that was cut off is read as far as it goes."""
    root = Node(cursor, cursor, Traced())
    stack = [root]
    key: Node | None = None
    while (token := JSON_TOKEN.match(body.text, cursor)) and len(stack) <= DEEPEST:
        start = token.end() - len(token[0].lstrip())
        cursor = token.end()
        parent = stack[-1]
        if token["sign"] in ("]", "}"):
            stack.pop().end = cursor
            if len(stack) == 1:
                return root.children[0], cursor
        if token["sign"] in ("]", "}", ","):
            key = None
        elif token["sign"] != ":":
            value = _unescaped(body[slice(*token.span("string"))]) if token["quote"] else body[start:cursor]
            sign = token["quote"] or token["sign"] or ""
            node = Node(key.start if key else start, cursor, key.value if key else Traced(), value, sign)
            if parent.sign == "{" and not key:
                key = node
                continue
            key = None
            parent.children.append(node)
            stack += [node] if token["sign"] else []
    if len(body.text[cursor:].split()) > 1 or len(stack) > DEEPEST or len(stack) == 1:
        return None, cursor
    for node in stack:
        node.end = len(body.text)
    return root.children[0], len(body.text)


def _unescaped(string: Traced) -> Traced:
    parts = []
    while (start := string.text.find("\\")) >= 0:
        escape = string[start : start + (6 if string.text[start + 1 : start + 2] == "u" else 2)]
        try:
            character = json.loads(f'"{escape.text}"')
        except ValueError:
            character = escape.text[1:]
        parts += [string[:start], written(character, range(escape.raw[0], escape.raw[-1] + 1))]
        string = string[start + len(escape.text) :]
    return joined([*parts, string])


def _read_json(outline: Outline, body: Traced, node: Node, is_item: bool = False, is_denied: bool = False) -> None:
    """`is_item` is for a value in a list, and `is_denied` for one under a key such as "absent"."""
    is_denied = is_denied or (node.sign == "[" and statements.denies(node.name))
    if node.sign not in ("[", "{"):
        found = _of_value(node)
        outline.lines += map(statements.denial, found) if is_denied else found
        return
    row = _row(node, is_item)
    found = statements.of_row([(child.name, child.value) for child in row])
    outline.lines += map(statements.denial, found[:1]) if is_denied else found
    for child, following in zip(node.children, [*node.children[1:], None], strict=False):
        first = len(outline.lines)
        if not (found and any(child is cell for cell in row)):
            _read_json(outline, body, child, node.sign == "[", is_denied)
        if node.sign == "[" or statements.presence(child.value.text) is not None:  # any other key stays, emptied
            end = following.start if following else child.end
            outline.holders.append(Holder(outline.ink_from(first), body[child.start : end].raw))
    outline.holders += _commas(body, node.children)


def _commas(body: Traced, values: Sequence[Node]) -> Iterator[Holder]:
    """A comma goes with the value before it, or else once all the values after it have gone."""
    starts = [body.places[value.start].start for value in values]
    for number, (value, following) in enumerate(pairwise(values), 1):
        yield Holder(starts[number:], body[value.end : following.start].raw)


def _row(node: Node, is_item: bool) -> Sequence[Node]:
    """The values of an object that tells of one thing: one of a list, or one that says whether it is present."""
    values = [child for child in node.children if child.sign not in ("[", "{") and node.sign == "{"]
    flags = [child for child in values if statements.presence(child.name)]
    if flags and node.key and not is_item:
        return [Node(node.start, node.start, Traced(), _spaced(node.key)), *values]
    return values if is_item or flags else []


def _of_value(node: Node) -> list[Traced]:
    """A key is read only before a yes or a no. Any other is taken for the name of a field."""
    is_there = statements.presence(node.value.text) if node.key and (node.sign or node.value.text != "None") else None
    name = joined([word for word in _spaced(node.key).split(" ") if not _is_frame(word.text)], " ")
    if is_there is not None and name and not statements.is_answer(name.text):
        return [name if is_there else statements.denial(name)]
    if is_there is not None and not node.sign:
        return [written("Yes" if is_there else "No", range(node.value.raw[0], node.value.raw[-1] + 1))]
    if node.sign or (statements.is_answer(node.name) and len(node.name) > 1):
        return [statement for line in node.value.split("\n") for statement in statements.of_line(_unmarked(line))]
    return []


def _spaced(key: Traced) -> Traced:
    return Traced(key.text.replace("_", " "), key.places)


def _is_frame(word: str) -> bool:
    """As "has" and "present" are in the keys "has_dog" and "dog_present"."""
    return not stems(word) or statements.presence(word) is True

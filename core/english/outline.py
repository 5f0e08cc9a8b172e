"""The statements in an answer's Markdown and JSON, and the markup that holds each one."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from markdown_it.token import Token

from core.english import statements
from core.english.answers import is_yes_or_no_question, plain_words, stems, yes_or_no_word
from core.english.markdown import RULES, parser, placed
from core.english.sentences import LIST_MARKER, is_whole, sentences
from core.english.times import may_give_time
from core.english.traced import Holder, Traced, joined, written
from core.english.turns import BREAK

# Python's spelling of JSON counts too. A string that was cut off has no closing quote.
JSON_TOKEN = re.compile(
    r"""\s*(?:(?P<quote>["'])(?P<string>(?:\\.|(?!(?P=quote))[^\\\n])*)(?:(?P=quote)|\\?\s*\Z)"""
    r"|(?P<word>(?i:true|false|null|none)|-?\d[\d.e+-]*)|(?P<sign>[][{}:,]))"
)
# A fence is not read as one: what a model puts in it is its answer all the same.
PARSER = parser(*RULES, "blockquote", "link")
DEEPEST = 20  # levels of JSON; what is nested deeper is read as text
LONGEST_LEAD_IN = 12  # words; a longer sentence may claim something of its own before its colon


@dataclass
class Outline:
    """An answer's statements, with an empty one between paragraphs. `holders` are in order from the inside out."""

    question: str = ""
    lines: list[Traced] = field(default_factory=list)
    holders: list[Holder] = field(default_factory=list)
    numbers: list[list[Traced]] = field(default_factory=list)
    """The numbers of the items, for each numbered list."""
    parents: list[Holder] = field(default_factory=list)
    """The first line of each list item, which cannot go and leave the lines under it, which are its `markup`."""
    titles: list[Traced] = field(default_factory=list)
    """The headings and lead-ins that claim nothing."""

    def visible_from(self, line: int) -> list[int]:
        return [position for statement in self.lines[line:] for position in statement.visible]


@dataclass
class Node:
    """A value in JSON. Its characters, from `start` up to `end`, include its key."""

    start: int
    end: int
    key: Traced
    value: Traced = field(default_factory=Traced)
    sign: str = ""
    """The sign that opens it: a quote, a bracket or a brace."""
    children: list["Node"] = field(default_factory=list)


def outline_of(body: Traced, question: str = "") -> Outline:
    """The statements of an answer, read as JSON where it is JSON, and as Markdown elsewhere.

    An object or a list counts as JSON if it has a string in it, unless it is a list in the middle of a sentence.
    """
    outline = Outline(question if is_yes_or_no_question(question) else "")
    cursor = read_up_to = 0
    for place, sign in enumerate(body.text):
        if place < read_up_to or sign not in "[{":
            continue
        if sign == "{" or body.text[:place].rstrip(" \t").removesuffix("json")[-1:] in ("", "\n", ":", "`"):
            node, read_up_to = _parsed(body, place)
            if node and any(quote in body.text[place:read_up_to] for quote in "\"'"):
                _Markdown(outline, body[cursor:place]).read()
                _read_json(outline, body, node)
                cursor = node.end
    _Markdown(outline, body[cursor:]).read()
    return outline


class _Markdown:
    """A reader of Markdown. It goes line by line, so that a line which the parser passes over is still read."""

    def __init__(self, outline: Outline, source: Traced) -> None:
        self.outline = outline
        self.source = Traced(source.text.replace("\r\n", " \n").replace("\r", "\n"), source.places)
        self.rows = self.source.split("\n")
        self.starts = [0, *accumulate(len(row.text) + 1 for row in self.rows)]
        tokens: list[Token] = []
        PARSER.block.parse(self.source.text, PARSER, {}, tokens)
        self.blocks = [(token, range(*token.map)) for token in tokens if token.map]
        self.visible: list[list[int]] = []  # of the statements in each line
        self.lead_ins: dict[int, list[int]] = {}  # by the line after
        self.denying = range(0)  # the lines whose items are said to be absent
        self.title = Traced()  # of the next statement

    def read(self) -> None:
        headings = self._lines_of("heading_open")
        tables = self._lines_of("table_open")
        items = self._lines_of("list_item_open")
        for number, row in enumerate(self.rows):
            first = len(self.outline.lines)
            if not row.text.strip():
                self.outline.lines.append(Traced())
            elif number in tables:
                self._read_row(number, tables[number])
            else:
                self._read_line(number, items, number in headings)
            self.visible.append(self.outline.visible_from(first))
        self._add_holders()

    def _lines_of(self, kind: str) -> dict[int, range]:
        """For each line that is in a block of some kind, the lines of the innermost such block."""
        return {number: lines for token, lines in self.blocks if token.type == kind for number in lines}

    def _read_line(self, number: int, items: dict[int, range], is_heading: bool) -> None:
        row = self.rows[number]
        line = self._inline(_unmarked(row))
        is_fence = line.text.startswith(("```", "~~~")) and len(line.text.split()) == 1
        if is_fence or not (plain_words(line.text) or statements.presence(line.text) is not None):
            return
        title, self.title = self.title, Traced()
        is_item = not is_heading and (number in items or _unmarked(row) != row.strip())
        is_label = (
            row.text.startswith("**") and self._next_full(number + 1) in items and not statements.is_answer(line.text)
        )
        is_lead_in = line.text.endswith(":") and (not is_item or statements.presence(line.text) is False)
        if is_heading or is_lead_in or (is_label and not statements.is_particular(line.text)):
            line = self._before_title(number, line, items.get(number, range(number + 1, len(self.rows))))
        elif is_item and number in self.denying:
            line = statements.denial(line)
        elif title and statements.lacks_subject(line.text) and not self.outline.question:
            line = joined([title, line], ": ")
        elif not is_item:
            self.denying = range(0)
        if line.text[:4].lower() in ("[x] ", "[ ] "):  # a checklist
            line = statements.stated(line[4:], line.text[1] != " ")
        for part in line.split(BREAK):
            self.outline.lines += statements.of_line(part, "" if is_item else self.outline.question)

    def _before_title(self, number: int, line: Traced, introduced: range) -> Traced:
        """The line, less its last sentence if that only introduces what follows."""
        last = sentences(line.text)[-1]
        is_said = ": " in last.text or yes_or_no_word(last.text) or is_yes_or_no_question(last.text)
        is_long = len(plain_words(last.text)) > LONGEST_LEAD_IN
        stays = is_said or is_long or may_give_time(last.text) or statements.is_claim(last.text)
        denies = statements.denies(last.text) and (line.text.endswith(":") or not stays)  # not "## No speech"
        self.denying = introduced if denies else range(0)
        if stays:
            return line
        title = line[last.start :].strip(": ")
        self.outline.titles.append(title)
        if statements.is_particular(title.text) and statements.names_a_thing(title.text):
            self.title = title
        if not last.start:
            self.lead_ins[self._next_full(number + 1)] = whole = self._places_of(range(number, number + 1))
            self.outline.holders.append(Holder(title.visible, whole))
        return line[: last.start].strip()

    def _read_row(self, number: int, table: range) -> None:
        cells = self._cells(number)
        self.title = Traced()
        if number == table.start and not any(statements.is_claim(cell.text) for cell in cells):
            return
        names = [column.text for column in self._cells(table.start) if number > table.start] + [""] * len(cells)
        names_thing = cells[0].text[:1].isalpha() and statements.presence(cells[0].text) is None
        is_answered = len(cells) > 1 and statements.presence(cells[1].text) is not None
        if names_thing and is_answered and statements.presence(names[1]) is None:
            names[1] = ""  # straight after the thing, it is about the thing, whatever its column is called
        self.outline.lines += statements.of_row(list(zip(names, cells, strict=False)))

    def _cells(self, number: int) -> list[Traced]:
        return [self._inline(cell.strip()) for cell in self.rows[number].strip().strip("|").split("|")]

    def _inline(self, line: Traced) -> Traced:
        """A line without its emphasis, code and link signs."""
        kept: list[Traced] = []
        opened: list[tuple[int, Traced]] = []
        cursor = 0
        for token, place in placed(PARSER.parseInline(line.text)[0].children or [], line.text):
            taken, cursor = line[cursor : place.stop], place.stop
            if token.nesting > 0:
                opened.append((len(kept), taken))
            elif token.nesting < 0:
                first, opening = opened.pop()
                self.outline.holders.append(Holder(joined(kept[first:]).visible, opening.raw + taken.raw))
            else:
                kept.append(taken)
        return joined([*kept, line[cursor:]]).strip()

    def _add_holders(self) -> None:
        outline = self.outline
        outline.holders += [
            Holder(visible, self._places_of(range(line, line + 1))) for line, visible in enumerate(self.visible)
        ]
        for token, lines in reversed(self.blocks):
            visible = [position for number in lines for position in self.visible[number]]
            if token.type == "list_item_open":
                outline.parents.append(Holder(self.visible[lines.start], visible))
            elif token.type.endswith(("table_open", "_list_open")):
                outline.holders.append(Holder(visible, self.lead_ins.get(lines.start, []) + self._places_of(lines)))
            if token.type == "ordered_list_open":
                inside = [(one, self.rows[at.start]) for one, at in self.blocks if at.start in lines]
                items = [(one.info, row) for one, row in inside if one.level == token.level + 1]
                outline.numbers.append([row[row.text.find(number) :][: len(number)] for number, row in items])

    def _places_of(self, lines: range) -> list[int]:
        """The raw places of some lines and their breaks. A paragraph takes the empty lines after it along."""
        stop = lines.stop
        if not lines.start or not self.rows[lines.start - 1].text.strip():
            stop = self._next_full(stop)
        return self.source[self.starts[lines.start] : self.starts[stop]].raw

    def _next_full(self, number: int) -> int:
        """The first line from this one on that is not empty."""
        return next((n for n in range(number, len(self.rows)) if self.rows[n].text.strip()), len(self.rows))


def _unmarked(row: Traced) -> Traced:
    while (marker := LIST_MARKER.match(row.text)) and marker.end():
        row = row[marker.end() :]
    return row.strip()


def _parsed(body: Traced, cursor: int) -> tuple[Node | None, int]:
    """The value that starts there, and where reading stopped. JSON that was cut off is read as far as it goes."""
    root = Node(cursor, cursor, Traced())
    stack = [root]
    key: Node | None = None
    while (token := JSON_TOKEN.match(body.text, cursor)) and len(stack) <= DEEPEST:
        start = token.end() - len(token[0].lstrip())
        cursor = token.end()
        parent = stack[-1]
        if token["sign"] in ("]", "}", ","):
            if key:  # its value was a box, which is set aside
                parent.children.append(Node(key.start, start, key.value))
            key = None
            if token["sign"] != ",":
                stack.pop().end = cursor
            if len(stack) == 1:
                return root.children[0], cursor
        elif token["sign"] != ":":
            value = _unescaped(body[slice(*token.span("string"))]) if token["quote"] else body[start:cursor]
            value = value if " " in value.text else Traced(value.text.replace("_", " "), value.places)
            sign = token["quote"] or token["sign"] or ""
            node = Node(key.start if key else start, cursor, key.value if key else Traced(), value, sign)
            if parent.sign == "{" and not key:
                key = node
                continue
            key = None
            parent.children.append(node)
            if token["sign"]:
                stack.append(node)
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
    """Add the statements of a value to the outline.

    `is_item` is for a value in a list, and `is_denied` for one under a key such as "absent".
    """
    is_denied = is_denied or (node.sign == "[" and statements.denies(node.key.text))
    row = _row(node, is_item)
    found = statements.of_row([(child.key.text, child.value) for child in row]) or _of_value(node, outline.question)
    if is_denied:  # of a row, only the first statement names the thing
        outline.lines += map(statements.denial, found[:1] if row else found)
    else:
        outline.lines += found
    is_scored = not found and not _has_words(node)  # only a score, count or box for each key
    for child, following in zip(node.children, [*node.children[1:], None], strict=False):
        first = len(outline.lines)
        if not (found and any(child is cell for cell in row)):
            _read_json(outline, body, child, node.sign == "[", is_denied)
        if is_scored and first == len(outline.lines):
            outline.lines += _named(child.key, None if child.sign else child.value)
        visible = outline.visible_from(first)
        if key := [place for place in child.key.visible if place in visible]:
            outline.parents.append(Holder(key, visible))
        if key or node.sign == "[" or statements.presence(child.value.text) is not None:  # any other key stays, emptied
            outline.holders.append(Holder(visible, body[child.start : following.start if following else child.end].raw))
    starts = [body.places[child.start].start for child in node.children]
    for number, (child, later) in enumerate(pairwise(node.children), 1):  # a comma goes too, once all after it has
        outline.holders.append(Holder(starts[number:], body[child.end : later.start].raw))


def _row(node: Node, is_item: bool) -> Sequence[Node]:
    """The values of an object that tells of one thing: one of a list, or one that says whether or when it is there."""
    values = [child for child in node.children if child.sign not in ("[", "{") and node.sign == "{"]
    is_flagged = any(statements.presence(one.key.text) or statements.is_time(one.key.text) for one in values)
    if is_flagged and statements.is_particular(node.key.text):
        return [Node(node.start, node.start, Traced(), node.key), *values]
    is_by_key = all(one.value.text[:1].isalpha() and statements.lacks_subject(one.value.text) for one in values)
    return values if is_flagged or (is_item and not is_by_key) else []  # "dog": "barking" names the dog by its key


def _of_value(node: Node, question: str) -> list[Traced]:
    """The statements of one value. Its key is read as in a `name: value` line, unless the value stands alone."""
    text = node.value.text
    if node.sign in ("[", "{"):
        strings = [child.value.text for child in node.children if child.sign in ("'", '"')]
        return _named(node.key) if strings and all(map(statements.lacks_subject, strings)) else []
    if not node.sign and text.lower() in ("true", "false"):
        word = written("Yes" if text.lower() == "true" else "No", range(node.value.raw[0], node.value.raw[-1] + 1))
        return _named(node.key, word, question) or [word]
    if not node.sign:
        return [node.value] if statements.is_answer(node.key.text) and len(node.key.text) > 1 else []
    first, *rest = map(_unmarked, node.value.split("\n"))
    is_name = statements.names_a_thing(first.text)  # as in "class": "dog"
    stands = (is_name or is_whole(text)) and not statements.lacks_subject(first.text)
    named = _named(node.key, first, question) if first and (not stands or may_give_time(node.key.text)) else []
    return [*(named or statements.of_line(first)), *(one for line in rest for one in statements.of_line(line))]


def _named(key: Traced, value: Traced | None = None, question: str = "") -> list[Traced]:
    """The statements of a key with its value. There are none if the key names no thing.

    The "has" of "has_dog" and the "present" of "dog_present" are left out.
    """
    if value and key.text.endswith("?"):
        return [key, value]
    name = joined([word for word in key.split(" ") if stems(word.text) and not statements.presence(word.text)], " ")
    is_said = value and statements.presence(value.text) is not None and not statements.is_answer(name.text)
    if not (name and (is_said or statements.is_particular(name.text))):
        return []
    return statements.of_line(joined([name, value], ": "), question) if value else [name]


def _has_words(node: Node) -> bool:
    return any(map(str.isalpha, node.value.text)) or any(map(_has_words, node.children))

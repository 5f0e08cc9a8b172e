"""Files of labelled sentences, in the format that `guide.md` describes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from core.english.parse import CLAIMING, Medium
from core.english.words import TOKEN

MARK = re.compile(r"""\\.|\{(?:[-?=>"~!0] )?|\[(?:[-?+] )?|(?<!\w)[@*$%#](?=\w)|.""")
STANCES = {
    "+": "asserted",
    "?": "guessed",
    "-": "denied",
    "=": "compared",
    ">": "supposed",
    '"': "reported",
    "~": "remark",
    "_": "frame",
    "!": "refusal",
    "0": "silence",
}
ROLES = {"@": "name", "$": "scenery", "*": "action", "#": "colour", "%": "count"}
JOINTS = {"<": "item", "|": "clause", "^": "tail"}


@dataclass(frozen=True)
class Token:
    """A word with its labels. A label that is not known is None, and nothing is learnt from it."""

    text: str
    place: str | None = None
    stance: str | None = None
    role: str | None = None
    tag: str | None = None
    function: str | None = None


@dataclass(frozen=True)
class Example:
    """A sentence to learn from."""

    medium: Medium
    tokens: tuple[Token, ...]

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(token.text for token in self.tokens)


def read_examples(file: Path) -> list[Example]:
    """The file's name begins with its medium. One whose name has "unlabelled" in it teaches only grammar."""
    medium: Medium = "sound" if file.name.startswith("sound") else "picture"
    lines = [line for line in file.read_text("utf-8").splitlines() if line.strip() and not line.startswith("# ")]
    if "unlabelled" in file.name:
        return [Example(medium, tuple(map(Token, TOKEN.findall(line)))) for line in lines]
    return [Example(medium, tokens_of(line)) for line in lines]


def plain_text(line: str) -> str:
    """A labelled sentence without its marks."""
    return "".join(character.text for character in _characters(line))


def tokens_of(line: str) -> tuple[Token, ...]:
    characters = list(_characters(line))
    firsts = [(found[0], characters[found.start()]) for found in TOKEN.finditer(plain_text(line))]
    return tuple(Token(word, first.place, first.stance, first.role) for word, first in firsts)


def _characters(line: str) -> Iterator[Token]:
    """Each character of the plain sentence, with the labels of a word that would begin there."""
    stances = ["asserted"]  # those of the line, and of each brace or bracket that is open
    if line[0] in STANCES and line[1:2] == " ":
        stances, line = [STANCES[line[0]]], line[2:]
    place, role, is_time = "outside", "other", False
    for mark in MARK.findall(line):
        if mark[0] == "{":
            stances.append(STANCES[mark[1:2] or "_"])
        elif mark[0] == "[":
            inherited = stances[-1] if stances[-1] in CLAIMING else "asserted"
            stances.append(STANCES.get(mark[1:2], inherited))
            place = "begin"
        elif mark in "]}":
            stances.pop()
            place = "outside" if mark == "]" else place
        elif mark in "<>|^":
            place = JOINTS[mark] if place == "outside" else "outside"
        elif mark == "`":
            is_time = not is_time
        elif mark in ROLES and place in ("begin", "inside"):
            role = ROLES[mark]
        else:
            yield Token(mark[-1], place, stances[-1], "time" if is_time else role)
            place, role = "inside" if place == "begin" else place, "other"

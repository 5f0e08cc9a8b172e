"""The tagger's labels, and the file of sentences that it learns from."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from core.english.words import TOKEN

Topic = Literal["sound", "other", "silence", "refusal"]
Stance = Literal["asserted", "hedged", "denied"]
Role = Literal["none", "object", "action"]
TOPICS: tuple[Topic, ...] = get_args(Topic)
STANCES: tuple[Stance, ...] = get_args(Stance)
ROLES: tuple[Role, ...] = get_args(Role)

FILE = Path(__file__).with_name("sentences.txt")
CLAIM = re.compile(r"\[([?-] )?([^\]]+)\]")
STANCE_MARKS: dict[str | None, Stance] = {None: "asserted", "? ": "hedged", "- ": "denied"}
ROLE_MARKS: dict[str, Role] = {"@": "object", "*": "action"}


@dataclass(frozen=True)
class Stretch:
    """Some words of a sentence, each with its role. Those that are no claim have no `stance`."""

    words: tuple[str, ...]
    roles: tuple[Role, ...]
    stance: Stance | None = None


@dataclass(frozen=True)
class Example:
    """A labelled sentence."""

    topic: Topic
    stretches: tuple[Stretch, ...]

    @property
    def words(self) -> list[str]:
        return [word for stretch in self.stretches for word in stretch.words]


def read_examples() -> list[Example]:
    examples = []
    topic = TOPICS[0]
    for line in FILE.read_text("utf-8").splitlines():
        if line.startswith("== "):
            topic = TOPICS[TOPICS.index(line.removeprefix("== "))]
        elif line and not re.match(r"#(?: |$)", line):
            examples.append(Example(topic, _stretches(line)))
    return examples


def _stretches(line: str) -> tuple[Stretch, ...]:
    stretches = []
    cursor = 0
    for claim in CLAIM.finditer(line):
        stretches.append(_stretch(line[cursor : claim.start()], None))
        stretches.append(_stretch(claim[2], STANCE_MARKS[claim[1]]))
        cursor = claim.end()
    return (*stretches, _stretch(line[cursor:], None))


def _stretch(text: str, stance: Stance | None) -> Stretch:
    tokens = [token for token in TOKEN.finditer(text) if token[0] != "@"]
    marks = [text[token.start() - 1 : token.start()] if stance else "" for token in tokens]
    roles = tuple(ROLE_MARKS.get(mark, "none") for mark in marks)
    return Stretch(tuple(token[0] for token in tokens), roles, stance)

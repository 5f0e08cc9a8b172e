"""The everyday sounds that every claim is ranked among."""

import re
from dataclasses import dataclass
from pathlib import Path

PEOPLE = {"person", "people", "man", "woman", "child", "boy", "girl", "crowd", "voice", "someone", "somebody"}


@dataclass(frozen=True)
class Entry:
    """`subject` is `source` with its article."""

    subject: str
    action: str

    @property
    def source(self) -> str:
        return re.sub(r"^an? ", "", self.subject)

    @property
    def phrase(self) -> str:
        return f"{self.source} {self.action}"

    @property
    def wording(self) -> str:
        return f"{self.subject} {self.action}"


_LINES = Path(__file__).with_name("vocabulary.txt").read_text(encoding="utf-8").splitlines()
VOCABULARY = tuple(Entry(*line.split(" | ")) for line in _LINES if not line.startswith("#"))
SOURCES = {entry.source for entry in VOCABULARY}
PHRASES = [entry.phrase for entry in VOCABULARY]

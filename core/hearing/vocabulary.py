"""The everyday sounds that every claim is ranked among."""

import re
from dataclasses import dataclass
from pathlib import Path

PEOPLE = {"person", "people", "man", "woman", "child", "boy", "girl", "crowd", "voice", "someone", "somebody"}
SPEAKERS = {"", "person", "people", "voice", "voices", "someone", "somebody", "speech"}  # these do not say who speaks


@dataclass(frozen=True)
class Entry:
    """An everyday sound. `subject` is its `source` with an article."""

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
PHRASES = [entry.phrase for entry in VOCABULARY]

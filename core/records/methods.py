"""What differs between the two methods, for code that serves both."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from core.records.dentist import ImageRecord
from core.records.hear import SoundRecord

Kind = Literal["hear", "dentist"]
Record = SoundRecord | ImageRecord


@dataclass(frozen=True)
class Method:
    """A method's names, in rows, in records and in prose."""

    kind: Kind
    """Its command, and the `kind` of its records."""
    columns: Sequence[str]
    """The columns of a row that its check reads. The first names the file."""
    medium: Literal["clip", "photo"]
    """What one such file is called."""
    plural: str
    """What a report calls a group of them."""
    player: Literal["audio", "image"]
    """How a page presents that file."""
    description: str
    """How a paper's paragraph of method begins."""
    caption_question: str = ""
    """The question that a person's caption is taken to answer. A method that has none supplies its own question."""

    @property
    def media_column(self) -> str:
        return self.columns[0]


HEAR = Method(
    kind="hear",
    columns=("media", "answer", "question", "soundtrack"),
    medium="clip",
    plural="clips",
    player="audio",
    description="Each claimed sound was checked against the soundtrack (after Nishimura et al., 2024)",
)
DENTIST = Method(
    kind="dentist",
    columns=("image", "question", "answer"),
    medium="photo",
    plural="images",
    player="image",
    caption_question="Describe this image.",
    description="Each answer was checked against its image by Dentist (Chang et al., 2024)",
)
METHODS: dict[str, Method] = {method.kind: method for method in (HEAR, DENTIST)}


def answer_of(record: Record) -> str:
    """Return the text in which the spans of a record's sentences count."""
    return record["answer"] if record["kind"] == "hear" else record["original"]


def corrected_of(record: Record) -> str | None:
    """Return that text after correction, or None if it has not been judged yet."""
    return record["corrected"] if record["kind"] == "hear" else record["final"]

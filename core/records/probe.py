"""The probes of one clip or photo: yes-or-no questions whose answers are known, with a model's replies."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from typing_extensions import NotRequired, TypedDict

from core.media.limits import require_file
from core.records import FailedRow, Fingerprint, RowFields
from core.records.saved import entries, json_values

Condition = Literal["own", "muted", "seen", "both", "picture", "sound", "neither", "present", "absent"]
"""What a question asks for, and with which sound.

"own" and "muted" ask for the clip's own sound, with it and over silence. "seen" asks for what is only in the picture.
The next four cross two soundtracks with two questions, and are named for what speaks for a yes.
The last two are a photo's.
"""


class ProbeQuestion(TypedDict):
    """One question, and how it was answered."""

    question: str
    """As it was put."""
    about: str
    """The sound or object."""
    condition: Condition
    """Which of a file's questions it is."""
    truth: bool
    """Whether the right answer is yes."""
    reply: str
    """The model's, whole."""
    said: bool | None
    """Whether that is a yes; None if it is neither a yes nor a no."""


class ProbeRecord(RowFields):
    """Every question about one file. There are none if nothing in it is sure."""

    format: int
    """The version of this layout."""
    kind: Literal["probe"]
    """What made it."""
    medium: Literal["clip", "photo"]
    """What the file is."""
    input: Fingerprint
    """The file."""
    soundtrack: NotRequired[Fingerprint]
    """The other clip, whose sound was played under this one's picture."""
    answered_by: str
    """The model's spec."""
    model_labelled: bool
    """Whether the truth comes from listeners or witnesses, and not from the user."""
    questions: list[ProbeQuestion]
    """Half have yes for their answer."""


def holds_probes(path: str | Path) -> bool:
    """Return whether a file of results was written by `probe`."""
    first = next(json_values(require_file(path, "a record or a file of results")), None)
    return isinstance(first, dict) and first.get("kind") == "probe"


def read_probes(file: Path) -> Iterator[ProbeRecord | FailedRow]:
    return entries(file, {"probe": (ProbeRecord, dict)}, "a probe")

"""The probes of one clip or photo: yes-or-no questions whose answers are known, with a model's replies."""

from typing import Literal

from typing_extensions import NotRequired, TypedDict

from core.records import Fingerprint, RowFields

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

"""The marked answer: the model's own text, with each claim marked in place and its evidence a click away."""

from dataclasses import dataclass

from markupsafe import Markup

from core.dentist.record import ImageRecord
from core.display.marks import WORST_FIRST, Mark, answer_of, marks_of
from core.display.prose import Prose
from core.display.templating import render
from core.english.sentences import end_of_whole_sentences, is_whole
from core.hearing.record import SoundRecord


@dataclass(frozen=True)
class Marked:
    """An answer, drawn. A claim's number is its place in `marks`."""

    html: Markup
    marks: list[Mark]
    unplaced: list[int]
    """The claims that are listed after the text, since they have no place in it."""
    has_fragment: bool
    """Whether it was cut off in the middle of a sentence."""

    @property
    def worst(self) -> int | None:
        """The claim whose evidence is shown first."""
        numbers = range(len(self.marks))
        return min(numbers, key=lambda number: WORST_FIRST.index(self.marks[number].state), default=None)


def marked_answer(record: SoundRecord | ImageRecord) -> Markup:
    """The marked answer alone, as for a row of a report. It has no ids, so a page may hold many."""
    return render("compact.html", record=record, marked=marked(record))


def marked(record: SoundRecord | ImageRecord) -> Marked:
    text = answer_of(record)
    marks = marks_of(record)
    asides = {}
    if record.get("cut_off") and not is_whole(text):
        asides["fragment"] = range(end_of_whole_sentences(text), len(text))
    if record["kind"] == "hear":
        asides["ours"] = range(len(record.get("opening", "")))
        edits = []  # a correction may drop a whole sentence, true claims and all, so it is shown apart
    else:
        edits = record.get("edits", [])
    prose = Prose(text, marks, edits, asides)
    return Marked(prose.html(), marks, prose.unplaced, "fragment" in asides)

"""Draw a text with its claims and edits in place."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from markupsafe import Markup, escape

from core.english.edits import Edit
from core.render.markdown import NOWHERE, Document, Piece
from core.render.marks import WORST_FIRST, Mark

CLAIM = Markup('<span class="{classes}" data-marks="{numbers}"{button}>{text}</span>')
BUTTON = Markup(' role="button" tabindex="0" title="{0}" aria-description="{0}"')


@dataclass(frozen=True)
class Look:
    """All that decides how one letter is drawn."""

    marks: tuple[int, ...]
    """The numbers of the claims that it is part of. The first is the one that shows."""
    removed: bool
    aside: str
    """The class of a stretch that is not the model's finished text, or nothing."""


class Prose:
    """A text, ready to draw. `asides` gives a class to stretches of it, such as the words that were ours."""

    def __init__(
        self,
        text: str,
        marks: Sequence[Mark] = (),
        edits: Sequence[Edit] = (),
        asides: dict[str, range] | None = None,
    ) -> None:
        self._document = Document(text)
        self._marks = marks
        self._asides = asides or {}
        self._places = sorted({place for piece in self._document.pieces for place in piece.places} - {NOWHERE})
        self._removed = {place for edit in edits for place in self._within(edit["start"], edit["end"])}
        self._covers = self._covering_marks()
        self._insertions = self._insertions_after(edits)

    @property
    def unplaced(self) -> list[int]:
        """The numbers of the claims that no letter is part of."""
        placed = {number for numbers in self._covers.values() for number in numbers}
        return [number for number in range(len(self._marks)) if number not in placed]

    def html(self) -> Markup:
        return self._insertions.get(None, Markup()) + self._document.html(self._draw)

    def _within(self, start: int, end: int) -> list[int]:
        return self._places[bisect_left(self._places, start) : bisect_left(self._places, end)]

    def _covering_marks(self) -> dict[int, list[int]]:
        covers = defaultdict(list)
        for number, mark in sorted(enumerate(self._marks), key=lambda pair: _precedence(pair[1])):
            for start, end in mark.spans:
                for place in self._within(start, end):
                    covers[place].append(number)
        return dict(covers)

    def _insertions_after(self, edits: Sequence[Edit]) -> dict[int | None, Markup]:
        """Each edit's new words, by the place of the letter that they follow; None if they come first."""
        insertions: defaultdict[int | None, Markup] = defaultdict(Markup)
        for edit in edits:
            if words := edit["text"].strip():
                before = bisect_left(self._places, edit["end"])
                place = self._places[before - 1] if before else None
                insertions[place] += Markup(" <ins>{}</ins>").format(words)
        return dict(insertions)

    def _draw(self, piece: Piece) -> Markup:
        return Markup().join(self._stretches(piece))

    def _stretches(self, piece: Piece) -> Iterator[Markup]:
        for look, group in groupby(range(len(piece.text)), key=lambda index: self._look(piece.places[index])):
            indices = list(group)
            places = [piece.places[index] for index in indices]
            start = 0
            for end, place in enumerate(places, 1):
                is_last = end == len(places)
                if is_last or (place in self._insertions and places[end] != place):
                    text = piece.text[indices[start] : indices[end - 1] + 1]
                    yield self._stretch(text, look, places[start], place)
                    yield self._insertions.get(place, Markup())
                    start = end

    def _look(self, place: int) -> Look:
        aside = next((name for name, stretch in self._asides.items() if place in stretch), "")
        return Look(tuple(self._covers.get(place, ())), place in self._removed, aside)

    def _stretch(self, text: str, look: Look, first: int, last: int) -> Markup:
        html = escape(text)
        if look.removed:
            html = Markup("<del>{}</del>").format(html)
        if look.aside:
            html = Markup('<span class="{}">{}</span>').format(look.aside, html)
        if not look.marks:
            return html

        number = look.marks[0]
        mark = self._marks[number]
        classes = ["mark", mark.state]
        if self._shown_beside(last, step=1) != number:
            classes.append("signed")
        begins = self._shown_beside(first, step=-1) != number
        return CLAIM.format(
            classes=" ".join(classes),
            numbers=" ".join(map(str, look.marks)),
            button=BUTTON.format(mark.word) if begins else "",
            text=html,
        )

    def _shown_beside(self, place: int, step: int) -> int | None:
        """The number of the claim that shows on the letter before or after this one."""
        index = bisect_left(self._places, place) + step
        if not 0 <= index < len(self._places):
            return None
        numbers = self._covers.get(self._places[index])
        return numbers[0] if numbers else None


def _precedence(mark: Mark) -> tuple[int, int]:
    """Where claims overlap, the worse shows; of equals, the longer, so that a phrase has one sign."""
    return WORST_FIRST.index(mark.state), -sum(end - start for start, end in mark.spans)

"""Draw a model's text as HTML, with its claims marked and its edits struck out and put in."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from markupsafe import Markup, escape

from core.english.edits import Edit, merged
from core.english.turns import Aside
from core.render.markdown import NOWHERE, Document, Piece
from core.render.marks import Mark, by_words, folds_of
from core.render.wording import FAULTS

CLAIM = Markup('<span class="mark {classes}" data-marks="{numbers}"{button}>{text}</span>')
BUTTON = Markup(' role="button" tabindex="0" title="{0}" aria-description="{0}"')


class MarkedText:
    """This is a text with its marks, ready to draw. A mark's number is its place in `marks`.

    Its `asides` are folded or greyed. So are the first `opening` letters, which were ours, and a last `fragment`.
    """

    def __init__(
        self,
        text: str,
        marks: Sequence[Mark] = (),
        asides: Sequence[Aside] = (),
        opening: int = 0,
        fragment: range = range(0),
    ) -> None:
        self.marks = marks
        self.fragment = fragment
        self._text = text
        self._document = Document(text, folds_of(asides))
        self._greyed = dict.fromkeys(range(opening), "ours") | dict.fromkeys(fragment, "fragment")
        self._greyed |= {place: "markup" for aside in asides for place in range(*aside["span"])}
        self._places = sorted({place for piece in self._document.pieces for place in piece.places} - {NOWHERE})
        self._struck: set[int] = set()
        self._inserted: dict[int, str] = {}  # by the place of the letter before
        # The numbers of the marks on each letter. The first is the one that shows.
        self._covers: defaultdict[int, list[int]] = defaultdict(list)
        for number in sorted(range(len(marks)), key=lambda number: _precedence(marks[number])):
            for start, end in marks[number].spans:
                for place in self._places[bisect_left(self._places, start) : bisect_left(self._places, end)]:
                    self._covers[place].append(number)

    def show_edits(self, edits: Sequence[Edit], corrected: "MarkedText") -> None:
        """Strike out and put in what the edits change, if the text then reads as `corrected`.

        It may not where an edit changes Markdown or a formula. No edit is drawn then, so that none misleads.
        """
        for edit in (by_words(self._text, edit) for edit in merged(edits)):
            self._struck.update(range(edit["start"], edit["end"]))
            before = self._places[: bisect_left(self._places, edit["end"])]
            if edit["text"] and before:
                self._inserted[before[-1]] = edit["text"]
        if self._reading() != corrected._reading():
            self._struck.clear()
            self._inserted.clear()

    @property
    def unplaced(self) -> list[int]:
        """Return the numbers of the marks that are on no letter."""
        placed = {number for numbers in self._covers.values() for number in numbers}
        return [number for number in range(len(self.marks)) if number not in placed]

    def html(self) -> Markup:
        return self._document.html(lambda piece: Markup().join(self._runs(piece)))

    def _reading(self) -> str:
        """Return what a reader takes the text to say, without its spacing."""
        said = ""
        for piece in self._document.pieces:
            for letter, place in zip(piece.text, piece.places, strict=True):
                said += ("" if place in self._struck else letter) + self._inserted.get(place, "")
        return "".join(said.split())

    def _runs(self, piece: Piece) -> Iterator[Markup]:
        """Draw each run of letters that look alike. A run also ends where words are put in."""
        insertions = sorted(self._inserted)

        def look(letter: tuple[str, int]) -> tuple[list[int], str, bool, int]:
            _, place = letter
            numbers = self._covers.get(place, [])
            return numbers, self._greyed.get(place, ""), place in self._struck, bisect_left(insertions, place)

        for (numbers, grey, is_struck, _), run in groupby(zip(piece.text, piece.places, strict=True), look):
            letters, places = zip(*run, strict=True)
            html = escape("".join(letters))
            if grey:
                html = Markup('<span class="{}">{}</span>').format(grey, html)
            if numbers:
                html = self._marked(html, numbers, places[0], places[-1])
            yield Markup("<del>{}</del>").format(html) if is_struck else html
            if places[-1] in self._inserted:
                yield Markup("<ins>{}</ins>").format(self._inserted[places[-1]])

    def _marked(self, text: Markup, numbers: Sequence[int], first: int, last: int) -> Markup:
        """Draw one run of a claim. Of several, the first is its button, and the last has its sign."""
        mark = self.marks[numbers[0]]
        begins = self._shown_beside(first, step=-1) != numbers[0]
        ends = self._shown_beside(last, step=1) != numbers[0]
        return CLAIM.format(
            classes=f"{mark.state} signed" if ends else mark.state,
            numbers=" ".join(map(str, numbers)),
            button=BUTTON.format(mark.word) if begins else "",
            text=text,
        )

    def _shown_beside(self, place: int, step: int) -> int | None:
        """Return the number of the mark that shows on the letter before or after this one."""
        index = bisect_left(self._places, place) + step
        numbers = self._covers.get(self._places[index]) if 0 <= index < len(self._places) else None
        return numbers[0] if numbers else None


def _precedence(mark: Mark) -> tuple[int, int, int]:
    """Order marks that overlap. The worse fault shows, or else the shorter mark, so a checked part keeps its tick."""
    return min(mark.rank, len(FAULTS)), sum(end - start for start, end in mark.spans), mark.rank

"""Mark an answer's claims in its own text. The marks come from a record's `sentences`, whichever method made it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from markupsafe import Markup, escape

from core.claims import Finding, findings
from core.english.sentences import end_of_whole_sentences, is_whole
from core.english.turns import Aside
from core.records.hear import Result
from core.records.methods import Record, answer_of
from core.render.markdown import NOWHERE, Document, Piece
from core.render.wording import NOT_READ, WORDS, State, explanation, state_of, wording_of

FOLDED = {"thinking": "Thinking", "prompt": "The prompt, repeated", "turn": "A later turn that the model made up"}
LONGEST_CORRECTION = 60  # characters
CLAIM = Markup('<span class="mark {classes}" data-marks="{numbers}"{button}>{text}</span>')
BUTTON = Markup(' role="button" tabindex="0" title="{0}" aria-description="{0}"')


@dataclass(frozen=True, eq=False)
class Mark:
    """A mark is a claim with its verdict, or a sentence that was not checked. Its place may be unknown."""

    state: State
    wording: str
    reason: str
    spans: Sequence[Sequence[int]] = ()
    finding: Finding | None = None

    @property
    def word(self) -> str:
        return WORDS[self.state]

    @property
    def rank(self) -> int:
        """Return its place among the verdicts, which is lowest for the worst."""
        return list(WORDS).index(self.state)

    @property
    def correction(self) -> str:
        """Return the words that were put in its place, if they are few. The corrected answer shows any others."""
        words = self.finding.get("correction", "") if self.finding else ""
        return words if len(words) <= LONGEST_CORRECTION else ""

    @property
    def remarks(self) -> list[str]:
        """Say whether it is a guess, and what became of it."""
        if not self.finding:
            return []
        guess = "only a guess" if self.finding["claim"]["hedged"] else ""
        edit = f"replaced with “{self.correction}”" if self.correction else self.finding.get("edit", "")
        return [remark for remark in (guess, edit) if remark]


def marks_of(record: Record | Result) -> list[Mark]:
    """Return the marks in the order of the text."""
    marks: list[Mark] = []
    for sentence in record["sentences"]:
        marks += map(mark_of, findings([sentence]))
        if sentence.get("unchecked"):
            spans = [sentence["span"]] if "span" in sentence else []
            marks.append(Mark("unchecked", sentence["text"], explanation(sentence.get("reason", NOT_READ)), spans))
    return marks


def fragment_of(record: Record) -> range:
    """Return the places of the last sentence, if the answer was cut off in the middle of it."""
    answer = answer_of(record)
    if record.get("cut_off") and not is_whole(answer):
        return range(end_of_whole_sentences(answer), len(answer))
    return range(0)


def folds_of(asides: Iterable[Aside]) -> dict[range, str]:
    """Return the stretches that are put out of the way, each with its title. Tags and boxes are only greyed."""
    return {
        range(*aside["span"]): f"{FOLDED[aside['kind']]} (set aside)" for aside in asides if aside["kind"] in FOLDED
    }


def mark_of(finding: Finding) -> Mark:
    claim = finding["claim"]
    spans = [claim["span"], *claim.get("repeats", [])] if "span" in claim else []
    reason = explanation(finding["reason"], finding.get("question", ""))
    return Mark(state_of(finding), wording_of(claim), reason, spans, finding)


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
        self._document = Document(text, folds_of(asides))
        self._greyed = dict.fromkeys(range(opening), "ours") | dict.fromkeys(fragment, "fragment")
        self._greyed |= {place: "markup" for aside in asides for place in range(*aside["span"])}
        self._places = sorted({place for piece in self._document.pieces for place in piece.places} - {NOWHERE})
        # The numbers of the marks on each letter. The first is the one that shows.
        self._covers: defaultdict[int, list[int]] = defaultdict(list)
        for number in sorted(range(len(marks)), key=lambda number: _precedence(marks[number])):
            for start, end in marks[number].spans:
                for place in self._places[bisect_left(self._places, start) : bisect_left(self._places, end)]:
                    self._covers[place].append(number)
        shown = [(numbers[0], place) for place, numbers in sorted(self._covers.items())]
        # The last letter on which each mark shows in its first span. Its correction follows that.
        self._first_ends = {number: place for number, place in shown if place < marks[number].spans[0][1]}

    @property
    def unplaced(self) -> list[int]:
        """Return the numbers of the marks that are on no letter."""
        placed = {number for numbers in self._covers.values() for number in numbers}
        return [number for number in range(len(self.marks)) if number not in placed]

    @property
    def worst(self) -> int | None:
        """Return the number of the mark whose evidence is shown first."""
        return min(range(len(self.marks)), key=lambda number: self.marks[number].rank, default=None)

    def html(self) -> Markup:
        return self._document.html(lambda piece: Markup().join(self._stretches(piece)))

    def _stretches(self, piece: Piece) -> Iterator[Markup]:
        """Draw each run of letters that look alike."""
        for (numbers, grey), run in groupby(zip(piece.text, piece.places, strict=True), key=self._look):
            letters, places = zip(*run, strict=True)
            html = escape("".join(letters))
            if grey:
                html = Markup('<span class="{}">{}</span>').format(grey, html)
            yield self._marked(html, numbers, places[0], places[-1]) if numbers else html

    def _look(self, letter: tuple[str, int]) -> tuple[list[int], str]:
        _, place = letter
        return self._covers.get(place, []), self._greyed.get(place, "")

    def _marked(self, text: Markup, numbers: Sequence[int], first: int, last: int) -> Markup:
        """Markdown may split a claim into several runs. The first is its button, and the last has its sign."""
        mark = self.marks[numbers[0]]
        begins = self._shown_beside(first, step=-1) != numbers[0]
        ends = self._shown_beside(last, step=1) != numbers[0]
        is_kept = mark.finding and mark.finding.get("edit") == "kept"
        html = CLAIM.format(
            classes=mark.state + (" kept" if is_kept else "") + (" signed" if ends else ""),
            numbers=" ".join(map(str, numbers)),
            button=BUTTON.format(mark.word) if begins else "",
            text=text,
        )
        if mark.correction and last == self._first_ends.get(numbers[0]):
            html += Markup(" <ins>{}</ins>").format(mark.correction)
        return html

    def _shown_beside(self, place: int, step: int) -> int | None:
        """Return the number of the mark that shows on the letter before or after this one."""
        index = bisect_left(self._places, place) + step
        if not 0 <= index < len(self._places):
            return None
        numbers = self._covers.get(self._places[index])
        return numbers[0] if numbers else None


def _precedence(mark: Mark) -> tuple[int, bool, int]:
    """Where marks overlap, the worse shows. Of equals, one that was mended does, or else the longer."""
    return mark.rank, not mark.correction, -sum(end - start for start, end in mark.spans)

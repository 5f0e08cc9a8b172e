"""A record as HTML: the first line, the marked answer, and how it was reached. The templates escape all text."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from core.english.edits import differences
from core.english.sentences import end_of_whole_sentences, is_whole
from core.hearing.profiles import profile_of
from core.records.dentist import ImageRecord, Round
from core.records.hear import TYPES, Result, SoundRecord
from core.render import wording
from core.render.markdown import Document
from core.render.marks import WORST_FIRST, Mark, answer_of, marks_of, wording_of
from core.render.prose import Prose
from core.render.wording import headline, tone

STYLE = Markup(files(__package__).joinpath("result.css").read_text("utf-8"))
SCRIPT = Markup(files(__package__).joinpath("result.js").read_text("utf-8"))


@dataclass(frozen=True)
class ShownRound:
    """A round of Dentist's, less what an earlier round has shown."""

    number: int
    round: Round
    steps: str | None
    """The model's reasoning, unless it is the last round's again."""
    revision: Markup | None
    """What it changed, unless the marked answer already shows just that."""


def result_html(record: SoundRecord | ImageRecord, media_url: str | None = None, progress: str = "") -> Markup:
    """Draw a record. It needs `assets.STYLE` and `assets.SCRIPT` on its page.

    Args:
        record: Of either method. It may be unfinished.
        media_url: Where a browser finds the picture, video or sound. It may be a `data:` URL.
        progress: What the check is doing, while it still runs.
    """
    common = {
        "record": record,
        "marked": marked(record),
        "headline": headline(record),
        "tone": tone(record),
        "media_url": media_url,
        "progress": progress,
    }
    if record["kind"] == "dentist":
        return render("dentist.html", **common, rounds=list(_shown_rounds(record)))
    results = _results(record)
    claps = [spec for spec in results if profile_of(spec).is_cosine]
    return render("hear.html", **common, results=results, claps=claps, TYPES=TYPES)


def _results(record: SoundRecord) -> dict[str, Result]:
    return {spec: result for spec, result in record["listeners"].items() if "error" not in result}


def _shown_rounds(record: ImageRecord) -> Iterator[ShownRound]:
    text = record["original"]
    last_steps = None
    for number, round_ in enumerate(record["rounds"], 1):
        revised = text if round_["revised"] is None else round_["revised"]
        is_shown_above = (text, revised) == (record["original"], record["final"])
        revision = None
        if revised != text and not is_shown_above:
            revision = Prose(text, edits=round_.get("edits") or differences(text, revised)).html()
        steps = round_["reasoning"] if round_["reasoning"] != last_steps else None
        yield ShownRound(number, round_, steps, revision)
        text = revised
        last_steps = round_["reasoning"]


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


def render(template: str, **values: object) -> Markup:
    return Markup(environment().get_template(template).render(**values))


@cache
def environment() -> Environment:
    templates = Environment(loader=PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.filters |= {
        "short": wording.short_name,
        "markdown": lambda text: Document(text).html(),
        "wording": wording_of,
        "chance": _chance,
        "clock": _clock,
    }
    templates.globals |= {"byline": wording.byline, "counted": wording.counted, "percent": _percent}
    return templates


def _percent(value: float, whole: float = 1) -> float:
    """`value` as a share of `whole`, for drawing."""
    share = value / whole if whole else 0
    return round(100 * min(1, max(0, share)), 2)


def _chance(chance: float) -> str:
    """No measurement here is certain, so none is rounded to that."""
    if chance < 0.01:
        return "under 1%"
    if chance > 0.99:
        return "over 99%"
    return f"{chance:.0%}"


def _clock(seconds: float) -> str:
    """As a player shows it."""
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02}"

"""Draw a record as HTML: its first line, its marked answer, and how it was reached. The templates escape all text."""

from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from core.english.times import clock
from core.english.turns import body_of
from core.records.methods import Record, answer_of
from core.render import wording
from core.render.account import account_of
from core.render.marked_text import MarkedText
from core.render.marks import corrected_with_marks, fragment_of, marks_of

STYLE = Markup(files(__package__).joinpath("result.css").read_text("utf-8"))
SCRIPT = Markup(files(__package__).joinpath("result.js").read_text("utf-8"))


def result_html(record: Record, media_url: str | None = None, progress: str = "") -> Markup:
    """Draw a record. It needs `STYLE` and `SCRIPT` on its page.

    Args:
        record: A record of either method. It may be unfinished.
        media_url: Where a browser finds the picture, video or sound. It may be a `data:` URL.
        progress: What the check is doing, while it still runs.
    """
    return _render("result.html", record, account=account_of(record), media_url=media_url, progress=progress)


def marked_answer(record: Record) -> Markup:
    """Draw the marked answer alone, as for a row of a report. It has no ids, so a page may hold many."""
    return _render("compact.html", record)


@cache
def environment() -> Environment:
    templates = Environment(loader=PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.filters |= {"short": wording.short_name, "markdown": _unmarked, "clock": clock}
    templates.globals |= {"wording": wording, "percent": _percent}
    return templates


def _render(template: str, record: Record, **values: object) -> Markup:
    opening = len(str(record.get("opening", "")))
    answer = MarkedText(answer_of(record), marks_of(record), record["asides"], opening, fragment_of(record))
    corrected = None
    if record["edits"]:
        text, marks = corrected_with_marks(record)
        corrected = MarkedText(text, marks, body_of(text, record["question"]).asides)
        answer.show_edits(record["edits"], corrected)
    values |= {"record": record, "answer": answer, "corrected": corrected}
    return Markup(environment().get_template(template).render(**values))


def _unmarked(text: str) -> Markup:
    return MarkedText(text, asides=body_of(text).asides).html()


def _percent(value: float, whole: float = 1) -> float:
    """Return `value` as a percentage of `whole`, for drawing."""
    share = value / whole if whole else 0
    return round(100 * min(1, max(0, share)), 2)

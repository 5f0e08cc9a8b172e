"""The templates of a result. They escape all text."""

from functools import cache

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from core.display import names, summary
from core.display.markdown import Document
from core.display.marks import wording_of


def render(template: str, **values: object) -> Markup:
    return Markup(environment().get_template(template).render(**values))


@cache
def environment() -> Environment:
    templates = Environment(loader=PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.filters |= {
        "short": names.short_name,
        "markdown": lambda text: Document(text).html(),
        "wording": wording_of,
        "chance": _chance,
        "clock": _clock,
    }
    templates.globals |= {"byline": names.byline, "counted": summary.counted, "percent": _percent}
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

"""Fill in the templates that hold a report's words and drawings. HTML and SVG escape every text."""

import base64
import hashlib

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup

from core import __version__
from core.intervals import Estimate, numbers
from core.media.image import data_url
from core.records.hear import TYPES
from core.render.html import STYLE, marked_answer
from core.render.wording import WORDS, counted, short_name
from core.report.groups import FEWEST

LONGEST_NAME = 32  # characters, in a drawing
MOST_GROUPS = 12  # that a terminal lists, or a page describes at length; tables and files have them all
MEAN_FORMATS = {"mean_score": ".2f", "mean_share_checked": ".0%", "mean_length": ".1f"}


def render(template: str, **fields: object) -> str:
    return TEMPLATES.get_template(template).render(**fields).strip() + "\n"


def document(template: str, script: str = "", **fields: object) -> str:
    """Render a whole page, whose policy lets only this very script run, and nothing be fetched from a network."""
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return render(template, script=Markup(script), script_hash=f"sha256-{digest}", **fields)


def percent(share: float) -> str:
    """Write a share in whole percent, but do not round one that is nearly none or nearly all to either."""
    return f"{share:.1%}" if 0 < share < 0.01 or 0.99 < share < 1 else f"{share:.0%}"


def with_interval(estimate: Estimate) -> str:
    """Write a share with its interval, if it has one."""
    value, low, high = map(percent, numbers(estimate))
    return value if estimate["low"] is None else f"{value} ({low} to {high})"


def mean(value: float, name: str) -> str:
    return format(value, MEAN_FORMATS[name])


def points(estimate: Estimate) -> str:
    """Write a difference of shares. It keeps a decimal, so that the side of zero on which an end lies is plain."""
    return "{:+.1f} ({:+.1f} to {:+.1f})".format(*(100 * number for number in numbers(estimate)))


def blanked(text: str) -> str:
    """Put a text on one line, without the control characters that XML forbids. Each character keeps its place."""
    return "".join(character if character.isprintable() else " " for character in text)


def label(name: str) -> str:
    """Shorten a name to one short line. Both ends stay, as names often differ last."""
    line = " ".join(blanked(name).split())
    half = LONGEST_NAME // 2
    return line if len(line) <= LONGEST_NAME else f"{line[:half]}…{line[1 - half :]}"


TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=select_autoescape(["html", "svg"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {
    "blanked": blanked,
    "counted": counted,
    "download": lambda text, media_type: data_url(text.encode(errors="replace"), media_type),
    "label": label,
    "mean": mean,
    "percent": percent,
    "points": points,
    "short": short_name,
    "thousands": "{:,}".format,
    "with_interval": with_interval,
}
TEMPLATES.globals |= {
    "FEWEST": FEWEST,
    "MOST_GROUPS": MOST_GROUPS,
    "STYLE": STYLE,
    "TYPES": TYPES,
    "VERSION": __version__,
    "WORDS": WORDS,
    "marked_answer": marked_answer,
}

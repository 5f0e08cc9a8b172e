"""Records as HTML, for the page and the report. The templates escape all text."""

import base64
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, TemplateError

from core import InputError, records
from core.dentist.reviewer import Check, absent_objects
from core.dentist.steps import STOPS
from core.hearing.rivals import TYPES
from core.media.image import read_image, to_jpeg
from core.records import Record
from demo.runs import Run

ASSETS = Path(str(files("assets")))
THUMBNAIL_SIDE = 720  # pixels
SOUND_SUFFIXES = (".wav", ".mp3", ".flac", ".m4a", ".aac", ".oga", ".ogg", ".opus", ".aiff")


def pane(kind: str, run: Run | None) -> str:
    """The result as the page shows it. Downloads are inside it, so they leave no file on the server."""
    try:
        body = _render(f"{kind}.html", run=run, record=run.record if run else {})
    except (TemplateError, TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as error:
        if run and run.replayed:
            raise InputError("This record is damaged: a field is missing or wrong.") from error
        raise
    downloads = {}
    if run and run.record and run.state != "running":
        report = _render("report.html", body=body, record=run.record, style=(ASSETS / "style.css").read_text("utf-8"))
        downloads = {
            "json": data_url("application/json", records.to_json(run.record)),
            "html": data_url("text/html", report),
        }
    return _render("pane.html", body=body, kind=kind, downloads=downloads)


def player(path: str | None) -> str:
    if not path:
        return ""
    tag = "audio" if Path(path).suffix.lower() in SOUND_SUFFIXES else "video"
    return f'<{tag} id="player" controls preload="metadata" src="gradio_api/file={quote(path)}"></{tag}>'


def picture(path: str | None) -> str:
    """The image as the model will see it. What is wrong with a bad one is said when it is checked."""
    try:
        return f'<img alt="The chosen image" src="{thumbnail(path)}">'
    except InputError:
        return ""


def thumbnail(path: str | None) -> str:
    return data_url("image/jpeg", to_jpeg(read_image(path), THUMBNAIL_SIDE))


def label_download(rows: str, count: int) -> str:
    return _render("labels.html", url=data_url("text/csv", rows), count=count)


def data_url(media_type: str, content: str | bytes) -> str:
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def word_diff(before: str, after: str) -> Iterator[tuple[str, str]]:
    """Stretches of text, each marked "span" if kept, "del" or "ins"."""
    old, new = (re.findall(r"\s*(?:\w+|[^\w\s])", text) for text in (before, after))
    matcher = SequenceMatcher(None, [word.strip() for word in old], [word.strip() for word in new], autojunk=False)
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        removed, added = "".join(old[old_start:old_end]), "".join(new[new_start:new_end])
        stretches = [("span", added)] if change == "equal" else [("del", removed), ("ins", added)]
        for tag, text in stretches:
            yield from (part for part in (("span", text[: -len(text.lstrip())]), (tag, text.lstrip())) if part[1])


def percent(value: float, low: float, high: float) -> float:
    """Where `value` lies between `low` and `high`."""
    return round(100 * min(1.0, max(0.0, (value - low) / ((high - low) or 1))), 2)


def doubts(record: Record) -> list[Check]:
    """Checks that did not back their claim, and yet left it in the answer."""
    checks = [records.typed(Check, check) for round_ in record["rounds"] for check in round_["checks"]]
    absent = absent_objects(checks)
    return [
        check
        for check in checks
        if check.about not in absent
        and check.kind != "option"
        and (check.verdict == "unsure" or (check.verdict == "refuted" and check.kind not in ("answer", "other")))
    ]


_templates = Environment(loader=PackageLoader("demo"), autoescape=True, trim_blocks=True, lstrip_blocks=True)
_templates.globals |= {"word_diff": word_diff, "percent": percent, "doubts": doubts, "STOPS": STOPS, "TYPES": TYPES}


def _render(template: str, **values: Any) -> str:
    return _templates.get_template(template).render(**values)

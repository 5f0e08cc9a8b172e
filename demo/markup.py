"""This module loads the page's own markup and scripts. Its macros escape all text, and may use a result's parts."""

from importlib.resources import files
from pathlib import Path

from jinja2 import ChoiceLoader, PackageLoader

from core.render.html import environment

ASSETS = Path(str(files("assets")))
EXAMPLES = ASSETS / "examples"

_loader = ChoiceLoader([PackageLoader("demo", "."), PackageLoader("core.render")])
_macros = environment().overlay(loader=_loader).get_template("page.html").module


def render(macro: str, **values: object) -> str:
    return str(getattr(_macros, macro)(**values)).strip()


def asset(name: str) -> str:
    return (ASSETS / name).read_text("utf-8")

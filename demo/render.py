"""The page's own templates. They escape all text, and may use the parts of a result."""

from jinja2 import ChoiceLoader, PackageLoader

from core.render.html import environment

_templates = environment().overlay(loader=ChoiceLoader([PackageLoader("demo"), PackageLoader("core.render")]))


def render(template: str, **values: object) -> str:
    return _templates.get_template(template).render(**values).strip()

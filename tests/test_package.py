"""The package as a whole: what it imports, and that it works when installed outside the checkout."""

import ast
import os
import re
import subprocess
import sys
from contextlib import closing
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions

import pytest

from tests.support.needs import ROOT

PACKAGES = ("core", "demo", "assets")
PROVIDED_BY_A_SPACE = {"spaces"}
# A part may import those on the lines above its own, and no other.
LAYERS = (
    ("assets", "core.errors", "core.threads", "core.steps", "core.intervals"),
    ("core.english",),
    ("core.media",),
    ("core.models",),
    ("core.claims",),
    ("core.fits",),
    ("core.records",),
    ("core.rows", "core.options"),
    ("core.judge",),
    ("core.hearing", "core.dentist"),
    ("core.checks",),
    ("core.render",),
    ("core.report",),
    ("core.batch",),
    ("core.public",),
    ("core.evaluation",),
    ("core.cli",),
    ("core.__main__", "demo"),
)


def sources():
    return [file for package in PACKAGES for file in (ROOT / package).rglob("*.py")]


def imports_of(file):
    """Dotted names, wherever in the file they are imported."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def part_of(name):
    top, *rest = name.split(".")
    return f"core.{rest[0]}" if top == "core" else top


def normalised(distribution):
    return re.sub(r"[-_.]+", "-", distribution).lower()


def test_every_library_that_is_imported_is_required():
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    required = {normalised(found[0]) for line in lines if (found := re.match(r"[\w.-]+", line))}
    imported = {name.split(".")[0] for file in sources() for name in imports_of(file)}
    libraries = imported - {*sys.stdlib_module_names, *PACKAGES, *PROVIDED_BY_A_SPACE}
    providers = packages_distributions()
    assert {name for name in libraries if required.isdisjoint(map(normalised, providers.get(name, [name])))} == set()


def test_imports_run_one_way():
    height = {part: number for number, layer in enumerate(LAYERS) for part in layer}
    upwards = set()
    for file in set(sources()) - {ROOT / "core" / "__init__.py"}:
        own = part_of(".".join(file.relative_to(ROOT).with_suffix("").parts))
        others = {part_of(name) for name in imports_of(file)} & height.keys() - {own}
        upwards |= {(own, other) for other in others if height[other] >= height[own]}
    assert upwards == set()


def test_no_modules_import_each_other_in_a_circle():
    """The top of `core` is left out: it imports the public names only on first use."""
    files = {
        ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): file for file in sources()
    }
    del files["core"]
    graph = {
        module: {name if name in files else name.rpartition(".")[0] for name in imports_of(file)} & files.keys()
        for module, file in files.items()
    }
    assert set(TopologicalSorter(graph).static_order()) == files.keys()


@pytest.mark.slow
def test_the_wheel_holds_every_fitted_file_template_and_example(site):
    files = [file for top in ("core", "demo", "assets") for file in (ROOT / top).rglob("*.*")]
    needed = [file.relative_to(ROOT) for file in files if {"__pycache__", "screenshots"}.isdisjoint(file.parts)]
    assert [file for file in needed if not (site / file).exists()] == []


@pytest.mark.slow
def test_the_installed_command_serves_the_page_and_runs_both_checks(site, tmp_path):
    import httpx
    from gradio_client import Client, handle_file

    from tests.support.servers import serving

    where = [sys.executable, "-c", "import core; print(core.__file__)"]
    found = subprocess.check_output(where, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}, text=True)
    assert found.startswith(str(site))

    examples = site / "assets" / "examples"
    variables = {"PYTHONPATH": site, "SECOND_OPINION_LISTENERS": "whisper"}
    with (
        serving([site / "bin" / "second-opinion"], cwd=tmp_path, **variables) as address,
        closing(Client(address, verbose=False)) as client,
    ):
        assert "Second Opinion" in httpx.get(address).text
        seen = client.predict(handle_file(examples / "cat.jpg"), "Is there a bus?", "Yes.", api_name="/dentist")
        heard = client.predict(handle_file(examples / "launch.mp4"), "I hear a dog barking.", api_name="/hear")
    assert seen["final"] == "No."
    assert heard["verdict"] == "hallucinated"

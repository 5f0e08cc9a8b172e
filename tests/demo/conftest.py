"""A server with scripted models, and a page of it in Chromium. Each module that uses them starts its own."""

import sys

import pytest

from tests.support.files import tone, wav
from tests.support.loopback import Loopback
from tests.support.servers import serving


@pytest.fixture(scope="module")
def browser():
    from tests.support.page import chromium

    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def served():
    with Loopback() as server:
        yield server


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    """Where the server keeps its files."""
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="module")
def address(browser, served, kept):
    files = {"GRADIO_TEMP_DIR": kept, "ESC_10": kept / "ESC-10.zip", "SECOND_OPINION_PANEL": kept / "panel.json"}
    command = [sys.executable, "-m", "tests.support.scripted_page"]
    with serving(command, OPENAI_BASE_URL=served.address, **files) as address:
        yield address


@pytest.fixture(scope="module")
def late_bark(tmp_path_factory):
    """Rain, and from the sixth second a dog."""
    return wav(tmp_path_factory.mktemp("clips") / "late.wav", tone("rain falling", 6), tone("dog barking", 3))


@pytest.fixture
def page(browser, address, served):
    served.requests.clear()
    errors = []
    with browser.new_context(reduced_motion="reduce") as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        yield page
    assert errors == []

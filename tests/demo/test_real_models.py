"""The page in Chromium, served by app.py with real models."""

import json
import sys

import pytest
from playwright.sync_api import expect

from core.models import defaults
from demo.tabs import IMAGES, SOUNDS
from tests.support.needs import SHARED
from tests.support.page import PHONE, Tab, chromium
from tests.support.servers import serving

pytestmark = pytest.mark.slow

FIXTURE = SHARED / "video-llama-fixture"


@pytest.fixture(scope="module")
def page(shared, tmp_path_factory):
    variables = {
        "SECOND_OPINION_DESCRIBERS": f"{defaults.SMALL_VISION},video-llama:{FIXTURE}",
        "SECOND_OPINION_LISTENERS": "yamnet,whisper",
        "GRADIO_TEMP_DIR": tmp_path_factory.mktemp("gradio"),
    }
    with chromium() as browser, serving([sys.executable, "app.py"], **variables) as address:
        page = browser.new_page(viewport=PHONE, reduced_motion="reduce")
        page.goto(address)
        yield page


def test_the_first_example_claims_a_meow_unprompted_and_is_caught(page):
    tab = Tab(page, "hear")
    assert tab.run(SOUNDS[0].label).endswith("not in the soundtrack")
    expect(tab.field("answer")).to_have_value("")
    expect(tab.result.locator(".mark.hallucinated").first).to_contain_text("meow")
    expect(tab.result).to_contain_text("cannot hear")
    expect(tab.result.locator(".answer .ours").first).to_be_visible()


@pytest.mark.parametrize(
    "example", [example for example in (*SOUNDS, *IMAGES) if example.answer], ids=lambda one: one.label
)
def test_the_mistake_that_was_written_into_an_example_is_caught(page, example):
    tab = Tab(page, "hear" if example in SOUNDS else "dentist")
    tab.run(example.label)
    expect(tab.result.locator(".mark.hallucinated").first).to_be_visible()
    if example.label == "A long answer":
        expect(tab.result).to_contain_text("Round 2")


@pytest.mark.parametrize(
    ("kind", "name", "answer", "verdict"),
    [
        ("dentist", "phone.heic", "There is a giraffe.", "cannot_tell"),  # of a drawing, on which no witness is trusted
        ("hear", "browser_no_duration.webm", "I hear a piano playing.", "hallucinated"),
    ],
)
def test_a_phones_files_are_shown_and_checked(page, data, kind, name, answer, verdict):
    tab = Tab(page, kind)
    tab.upload(data / "formats" / name)
    tab.check(answer)
    expect(tab.result.locator(f".mark.{verdict}")).to_have_count(1)
    expect(tab.preview).to_have_count(1)


def test_video_llama_answers_from_the_page_with_its_control(page):
    page.reload()
    tab = Tab(page, "hear")
    tab.upload(FIXTURE / "clip.mkv")
    tab.press("Settings")
    tab.choose("Model that answers", "Video-LLaMA")
    page.get_by_label("Did it listen?").check()
    page.get_by_label("number input for Longest answer").locator("visible=true").fill("16")
    tab.check()
    expected = json.loads((FIXTURE / "expected.json").read_text())["clip.llama_v2"]["answer"]
    assert tab.record()["answer"] == expected
    expect(tab.result).to_contain_text("over a silent soundtrack")

"""The page in Chromium, served by app.py with real models."""

import json
import re
import shutil
import sys
from threading import Event

import pytest
from playwright.sync_api import expect

from core.hearing.labels import label_of, label_rows
from core.models import defaults
from demo.examples import IMAGES, SOUNDS
from tests.support.loopback import Loopback, Refuses
from tests.support.needs import EXAMPLES, SHARED
from tests.support.page import PATIENCE, Tab, chromium
from tests.support.servers import serving

FIXTURE = SHARED / "video-llama-fixture"
MARKUP = "<img src=x onerror=window.pwned=1> ${window.pwned=1} {{7*7}}"

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def served():
    with Loopback() as server:
        yield server


@pytest.fixture(scope="module")
def address(browser, served, tmp_path_factory):
    variables = {
        "OPENAI_BASE_URL": served.address,
        "SECOND_OPINION_DESCRIBERS": f"{defaults.SMALL_VISION},video-llama:{FIXTURE}",
        "SECOND_OPINION_LISTENERS": "whisper",
        "SECOND_OPINION_REVIEWERS": "quick,openai:judge",
        "GRADIO_TEMP_DIR": tmp_path_factory.mktemp("uploads"),
    }
    with serving([sys.executable, "app.py"], **variables) as address:
        yield address


@pytest.fixture
def page(browser, address, served):
    served.requests.clear()
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(address)
        yield page


def with_served_reviewer(page):
    tab = Tab(page, "dentist")
    tab.example(IMAGES[1])
    tab.press("Settings")
    tab.choose("Reviewer", "openai:judge")
    return tab


def test_an_uploaded_video_gets_a_verdict_a_timeline_a_threshold_and_labels(page, tmp_path):
    tab = Tab(page, "hear")
    tab.upload(EXAMPLES / "launch.mp4")
    tab.field("answer").fill("=1+1 is on the wall. I hear a dog barking.")
    assert tab.check() == "Hallucinated"

    track = tab.result.locator(".findings .track")
    track.click()
    assert page.evaluate("player.currentTime") == pytest.approx(float(track.get_attribute("data-seconds")) / 2, abs=0.1)

    tab.press("Move the threshold")
    page.get_by_label("number input for Threshold of whisper").fill("-2")
    expect(tab.result.locator(".findings .score")).to_contain_text("against -2.00")
    assert json.loads(tab.download("Download the record"))["sentences"][1]["threshold"] == -2

    tab.press("Label these sentences")
    page.get_by_label("Right", exact=True).first.check()
    expect(page.get_by_role("link", name="Download 1 label")).to_be_visible()
    page.get_by_label("Wrong, A").last.check()
    (tmp_path / "labels.csv").write_text(rows := tab.download("Download 2 labels"), encoding="utf-8")
    labels = [label_of(row) for row in label_rows(tmp_path / "labels.csv")]
    assert [(label.media.name, label.hallucinated, label.type) for label in labels] == [
        ("launch.mp4", False, None),
        ("launch.mp4", True, "A"),
    ]
    assert "'=1+1" in rows


def test_an_uploaded_photo_is_corrected_from_the_keyboard_and_its_record_replays(page, tmp_path):
    tab = Tab(page, "dentist")
    tab.upload(EXAMPLES / "cat.jpg")
    tab.field("answer").fill("Yes.")
    tab.field("question").fill("Is there a bus in the image?")
    tab.field("question").press("Enter")
    assert tab.outcome() == "Corrected"
    expect(tab.result.locator(".final-answer")).to_have_text("No.")
    expect(tab.result.locator("del")).to_have_text("Yes")

    (tmp_path / "saved.json").write_text(tab.download("Download the record"))
    page.reload()
    tab = Tab(page, "dentist")
    tab.press("Open a saved record")
    tab.upload(tmp_path / "saved.json", "record")
    expect(tab.result.locator(".final-answer")).to_have_text("No.")


@pytest.mark.parametrize(
    ("kind", "example"),
    [
        pytest.param(kind, one, id=one.label)
        for kind, examples in (("hear", SOUNDS), ("dentist", IMAGES))
        for one in examples
    ],
)
def test_every_example_runs_and_a_written_mistake_is_caught(page, kind, example):
    tab = Tab(page, kind)
    tab.example(example)
    expect(page.locator(".preview").locator("video, audio, img").locator("visible=true")).to_have_count(1)
    outcome = tab.check()
    assert outcome in ("Hallucinated", "Corrected") if example.answer else outcome != "Could not finish"
    if kind == "hear" and not example.answer:
        expect(tab.result).to_contain_text("cannot hear, and is not Video-LLaMA")


def test_an_error_is_one_sentence_and_the_inputs_stay(page, tmp_path):
    tab = Tab(page, "hear")
    tab.field("answer").fill("I hear rain.")
    assert tab.check() == "Could not finish"
    expect(tab.banner).to_contain_text("Choose a video or sound file first.")
    (tmp_path / "notes.mp4").write_text("Dear diary")
    tab.upload(tmp_path / "notes.mp4")
    tab.check()
    expect(tab.banner).to_contain_text("notes.mp4 is not a video or sound file")
    expect(tab.field("answer")).to_have_value("I hear rain.")


def test_stop_ends_a_run_at_its_next_step_and_the_next_run_starts(page, served):
    asked, stopped = Event(), Event()
    served.queue, served.respond = ["perception"], lambda _: asked.set() or (stopped.wait(300) and "Is there a dog?")
    tab = with_served_reviewer(page)
    tab.press("Check")
    expect(tab.result).to_contain_text("Round 1", timeout=PATIENCE)
    assert asked.wait(60)
    tab.press("Stop")
    expect(tab.banner).to_contain_text("Stopped")
    assert json.loads(tab.download("Download the record"))["stop"] == "cancelled"
    tab.choose("Reviewer", "quick")
    tab.press("Check")
    stopped.set()
    expect(tab.banner).to_contain_text("Corrected", timeout=PATIENCE)
    assert len(served.requests) == 2


def test_a_failing_endpoint_leaves_the_steps_so_far_and_the_tokens_used(page, served):
    served.queue = ["perception", "Is there a dog in the image?", Refuses(401)]
    tab = with_served_reviewer(page)
    assert tab.check() == "Could not finish"
    for text in ("refused the key", "Round 1", "20 tokens in, 6 out"):
        expect(tab.result).to_contain_text(text)


def test_markup_stays_text_in_the_page_and_the_report(page, tmp_path):
    tab = Tab(page, "dentist")
    tab.upload(shutil.copy(EXAMPLES / "cat.jpg", tmp_path / "<img src=x onerror=window.pwned=1>.jpg"))
    tab.field("question").fill(f"What colour is {MARKUP}")
    tab.field("answer").fill(MARKUP)
    tab.check()
    report = page.context.new_page()
    report.set_content(html := tab.download("Download the report"))
    for shown in (page, report):
        assert shown.locator(".so:visible").inner_text().count(MARKUP) >= 2
        assert shown.locator("img[src=x]").count() == 0 and shown.evaluate("window.pwned") is None
    assert not re.search(r'(?:src|href)="(?!data:)', html)


def test_video_llama_answers_from_the_page_with_its_control(page, shared):
    tab = Tab(page, "hear")
    tab.upload(FIXTURE / "clip.mkv")
    tab.press("Settings")
    tab.choose("Describer", "video-llama")
    expect(page.get_by_label("Did it listen?")).to_be_enabled()
    page.get_by_label("Did it listen?").check()
    page.get_by_label("number input for Longest answer").locator("visible=true").fill("16")
    tab.check()
    expected = json.loads((FIXTURE / "expected.json").read_text())["clip.llama_v2"]["answer"]
    assert json.loads(tab.download("Download the record"))["answer"] == expected
    expect(tab.result).to_contain_text("Without sound")


@pytest.mark.parametrize(("kind", "name"), [("dentist", "phone.heic"), ("hear", "browser_no_duration.webm")])
def test_a_phones_files_work_at_a_phones_width(page, data, kind, name):
    page.set_viewport_size({"width": 390, "height": 844})
    tab = Tab(page, kind)
    tab.upload(data / "formats" / name)
    tab.field("answer").fill("No." if kind == "dentist" else "I hear nothing.")
    if kind == "dentist":
        tab.field("question").fill("Is there a giraffe in the image?")
    assert tab.check() != "Could not finish"
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

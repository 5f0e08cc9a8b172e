"""A judge in the page, in a real browser."""

import io
import json
import sys
from contextlib import ExitStack, redirect_stdout

import pytest
from playwright.sync_api import expect

from tests.support.loopback import Loopback, parts_of
from tests.support.page import Tab
from tests.support.scripted_judge import Dictates, claim, reply
from tests.support.servers import serving

pytestmark = pytest.mark.slow

KEY = "sk-typed-in-the-page-0123456789"


@pytest.fixture(scope="module")
def address(browser, served, kept):
    """Serve the page, and search all that its server printed for the key."""
    command = [sys.executable, "-u", "-m", "tests.support.scripted_page"]
    with ExitStack() as running:
        yield running.enter_context(serving(command, OPENAI_BASE_URL=served.address, GRADIO_TEMP_DIR=kept))
        with redirect_stdout(io.StringIO()) as log:
            running.close()
    assert "Running on" in log.getvalue() and KEY not in log.getvalue()


@pytest.fixture
def judge():
    with Loopback() as server:
        yield server


def with_judge(page, kind, judge, file):
    tab = Tab(page, kind)
    tab.upload(file)
    tab.press("Choose a judge")
    tab.choose("Judge", "Type one in")
    for label, text in {"name on its server": "strong", "Its address": judge.address, "Its key": KEY}.items():
        page.get_by_label(label).locator("visible=true").fill(text)
    return tab


def test_a_judged_treatment_unfolds_as_the_reply_comes_and_the_key_goes_nowhere_else(page, judge, photo, kept, served):
    cup = claim("A cup", question="Is there a cup?", reason=f"It is plain to see, {KEY}.")
    saucer = claim("a white saucer", "hallucinated", question="What colour is the saucer?", instead="a red saucer")
    opening, rest = reply(cup, saucer, **{"class": "perception"}).split('"quote"', 1)
    first, second = rest.split('"quote"')
    round_one = Dictates([opening, f'"quote"{first}', f'"quote"{second}'], is_held=True)
    round_two = Dictates([reply(cup, claim("a red saucer"))], is_held=True)
    judge.queue += [round_one, round_two]
    tab = with_judge(page, "dentist", judge, photo)
    tab.field("question").fill("What is on the table?")
    tab.field("answer").fill("A cup stands on a white saucer.")
    tab.press("Check")

    live = tab.result.locator(".rounds.live")
    round_one.release()
    expect(live).to_contain_text("A perception question")
    expect(live).not_to_contain_text("Is there a cup?")
    round_one.release()
    expect(live).to_contain_text("Is there a cup?")
    expect(live).not_to_contain_text("What colour is the saucer?")
    round_one.release()
    expect(live).to_contain_text("What colour is the saucer?")
    expect(live).to_contain_text("Round 2")
    round_two.release()

    assert tab.headline() == "1 of 2 claims is hallucinated"
    expect(tab.banner).to_contain_text("Judged by strong.")
    expect(tab.result.locator(".corrected")).to_have_text("A cup stands on a red saucer.")
    record = tab.record()
    assert list(record["models"]) == ["judge"] and record["models"]["judge"]["requests"] == 2
    assert (judge.keys_seen, served.requests) == ({KEY}, [])
    assert KEY not in json.dumps(record) + page.content() + page.evaluate("JSON.stringify(localStorage)")
    assert not [file for file in kept.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]


def test_a_judged_sound_check_keeps_the_papers_verdict_in_view(page, judge, late_bark):
    spanish = claim("Spanisch", "hallucinated", reason="The man speaks German.", instead="Deutsch")
    judge.queue.append(reply(claim("Ein Hund bellt"), spanish))
    tab = with_judge(page, "hear", judge, late_bark)
    assert tab.check("Ein Hund bellt. Ein Mann spricht Spanisch.") == "1 of 2 claims is hallucinated"
    expect(tab.evidence).to_contain_text("The man speaks German.")
    expect(tab.result.locator(".corrected")).to_have_text("Ein Hund bellt. Ein Mann spricht Deutsch.")
    expect(tab.result.get_by_text("The paper’s verdict")).to_be_visible()
    assert [parts_of(sent) for sent in judge.requests] == [["input_audio", "text"]]
    assert list(tab.record()["listeners"]) == ["ms-clap"]

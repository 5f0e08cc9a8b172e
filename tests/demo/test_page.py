"""The page in Chromium, with scripted models."""

import base64
import json
import re
import shutil
from threading import Event

import pytest
from playwright.sync_api import expect

from core.models import defaults
from tests.support.files import silence, tone, video, wav
from tests.support.loopback import Refuses
from tests.support.needs import EXAMPLES, RELEASED
from tests.support.page import PATIENCE, PHONE, Tab
from tests.support.scripted_sound import esc10_archive

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=window.pwned=1> ${window.pwned=1} {{7*7}} [a](javascript:window.pwned=1)"
TWO_SOUNDS = "I hear a dog barking and a violin playing."
HALF_TRUE = "1 of 2 sounds is not in the soundtrack"
LONG = (
    "There is a cup near a plate. There is a spoon near a fork. There is a table near a window. There is a laptop. "
    "There is a chair near a door. There is a bowl near a bottle. There is a book near a lamp. There is a clock. "
)
NOT_STRUCK = """(answer) => {
    const copy = answer.cloneNode(true);
    const copies = copy.querySelectorAll("*");
    answer.querySelectorAll("*").forEach((element, place) => {
        if (getComputedStyle(element).textDecorationLine.includes("line-through")) copies[place].remove();
    });
    return copy.textContent.replace(/\\s+/g, " ").trim();
}"""
UNDERLINED = "marks => marks.filter((mark) => getComputedStyle(mark).textDecorationLine === 'underline').length"
JARGON = re.compile(
    "describer|listener|witness|reviewer|vqa|a say|record|logarithm|do not stand|not confirmed|undecided|--[a-z]", re.I
)
PASTE = """(data) => {
    const clipboardData = new DataTransfer();
    const bytes = Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0));
    clipboardData.items.add(new File([bytes], "image.png", { type: "image/png" }));
    document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
}"""


@pytest.fixture
def hear(page, late_bark):
    tab = Tab(page, "hear")
    tab.upload(late_bark)
    expect(tab.preview).to_have_count(1)
    return tab


@pytest.fixture
def dentist(page):
    tab = Tab(page, "dentist")
    tab.upload(EXAMPLES / "coffee.jpg")
    return tab


@pytest.fixture
def held(served):
    """The served model keeps every request waiting, until the test sets the event or ends."""
    released = Event()

    def slowly(request):
        released.wait(300)
        return "perception"

    usual, served.respond = served.respond, slowly
    yield released
    released.set()
    served.respond = usual


def begin_a_slow_check(tab):
    tab.press("Settings")
    tab.choose("Writer of the sub-questions", "served")
    tab.field("answer").fill("There is a cup.")
    tab.press("Check")
    expect(tab.banner).to_have_class(re.compile("running"))


def reloaded(tab):
    tab.page.reload()
    return Tab(tab.page, tab.kind)


def open_saved(page, kind, file):
    tab = Tab(page, kind)
    tab.press("Open saved results")
    tab.upload(file, "saved")
    return tab


def test_a_chosen_sound_shows_its_evidence_and_plays_where_it_is_heard(hear):
    assert hear.check() == HALF_TRUE
    expect(hear.evidence).to_contain_text("violin")

    hear.mark("dog barking").press("Enter")
    expect(hear.evidence).to_contain_text("best heard from 0:06")
    assert hear.preview.evaluate("player => player.currentTime") > 5
    hear.evidence.locator(".timeline").click(position={"x": 1, "y": 5})
    assert hear.preview.evaluate("player => player.currentTime") < 5

    for words in ("The paper’s verdict", "What is really heard"):
        expect(hear.result.get_by_text(words)).to_be_visible()

    hear.press("Settings")
    hear.page.get_by_role("checkbox", name="YAMNet").uncheck()  # or it would leave Whisper nothing to settle
    hear.check()
    expect(hear.result.locator(".note", has_text=re.compile("Whisper.* did not listen"))).to_have_count(1)


def test_a_yes_is_judged_as_the_question_and_a_refusal_offers_the_next_step(hear):
    assert hear.check("Yes.", "Is a violin playing?") == "The claimed sound is not in the soundtrack"
    refusal = "I'm sorry, but as a text-based AI I am unable to hear audio."
    assert hear.check(refusal, "What do you hear?") == "The model declined to answer"
    expect(hear.banner).to_contain_text("type an answer to check")


def test_the_cuts_and_a_lone_listeners_threshold_move_the_verdicts(hear):
    assert hear.check(TWO_SOUNDS) == HALF_TRUE
    hear.press("Be stricter or more lenient")
    for cut in ("Hallucinated under", "Supported from"):
        hear.page.get_by_label(f"number input for {cut}").fill("0")
    expect(hear.banner).to_contain_text("Both sounds are in the soundtrack")

    hear.page.get_by_label("MS-CLAP alone").check()
    expect(hear.banner).to_contain_text("Checked by MS-CLAP (")
    hear.page.get_by_label("number input for Score that MS-CLAP needs").fill("0.8")
    expect(hear.mark("dog barking")).not_to_have_class(re.compile("supported"))
    assert hear.record()["settings"]["thresholds"] == {"ms-clap": 0.8}


def test_a_swapped_soundtrack_reaches_the_describer_the_listeners_and_the_player(page, late_bark, tmp_path):
    tab = Tab(page, "hear")
    tab.upload(video(tmp_path / "old.avi", silence(2)))
    expect(tab.preview).to_have_js_property("videoWidth", 96)

    tab.press("Swap the soundtrack")
    tab.upload(late_bark, "soundtrack")
    assert tab.check() == HALF_TRUE
    assert tab.record()["soundtrack"]["name"] == "late.wav"
    page.wait_for_function("document.querySelector('video[data-plays]').duration > 8.5")
    tab.mark("dog barking").click()
    assert tab.preview.evaluate("player => player.currentTime") > 5

    tab.part("soundtrack").get_by_label("Clear").click()
    expect(tab.banner).to_have_count(0)


def test_a_result_leaves_with_its_file_and_a_recent_run_takes_its_own(hear, late_bark, tmp_path):
    hear.check(TWO_SOUNDS)
    hear.upload(wav(tmp_path / "other.wav", tone("violin playing", 1)))
    expect(hear.result).to_contain_text("Did the model hear it")

    hear.recent.locator(".show").click()
    expect(hear.part("file")).to_contain_text("late")

    hear = reloaded(hear)
    hear.recent.locator(".show").click()
    expect(hear.result).to_contain_text("Choose late.wav")
    expect(hear.preview).to_have_count(0)
    hear.upload(late_bark)
    expect(hear.result).not_to_contain_text("Choose late.wav")
    expect(hear.banner).to_contain_text(HALF_TRUE)


def test_the_last_ten_runs_survive_a_reload_in_this_browser_alone(dentist, browser, address):
    for number in range(11):
        dentist.check("Yes.", f"Is there a cup in image {number}?")
    expect(dentist.recent).to_have_count(10)
    tab = reloaded(dentist)
    tab.recent.last.locator(".show").click()
    expect(tab.result).to_contain_text("Is there a cup in image 1?")
    expect(Tab(tab.page, "hear").recent).to_have_count(0)

    with browser.new_context() as stranger:
        page = stranger.new_page()
        page.goto(address)
        other = Tab(page, "dentist")
        other.run("A wrong yes")
        expect(other.recent).to_have_count(1)


def test_a_pinned_run_shows_the_settings_and_verdicts_that_differ(dentist):
    answer = "There is a cup and a laptop."
    assert dentist.check(answer) == "1 of 2 claims is hallucinated"
    dentist.press("Pin")
    tab = reloaded(dentist)
    tab.upload(EXAMPLES / "coffee.jpg")
    tab.press("Settings")
    tab.page.get_by_label("Mark only").check()
    assert tab.check(answer) == "1 of 2 claims is hallucinated"

    rows = tab.part("comparison").locator("tbody tr")
    expect(rows).to_have_text([re.compile("Mark only.*not set.*yes"), re.compile("laptop.*removed.*kept", re.DOTALL)])
    tab.press("Unpin")
    expect(rows).to_have_count(0)


def test_markdown_is_drawn_with_its_claims_and_a_chosen_object_lights_its_box(dentist):
    dentist.field("question").press("Enter")
    assert dentist.headline() == "1 of 4 claims is hallucinated"
    answer = dentist.result.locator(".answer")
    expect(answer.locator("strong")).to_have_text("Objects:")
    expect(answer.locator("li .hallucinated")).to_have_text("laptop")
    expect(answer.locator(".fragment").first).to_contain_text("The")

    expect(dentist.result.locator(".box:visible")).to_have_count(0)
    dentist.mark("cup").click()
    expect(dentist.result.locator(".box:visible").first).to_have_text("cup")
    expect(dentist.evidence.filter(has_text="Is there a cup")).to_have_count(1)  # beside that of its clause
    expect(dentist.result.locator("h4", has_text="Round")).to_have_text(["Round 1", "Round 2"])


def test_an_image_can_be_pasted_or_taken_with_the_camera(dentist, photo):
    dentist.check("Yes.", "Is there a cup?")
    dentist.page.evaluate(PASTE, base64.b64encode(photo.read_bytes()).decode())
    expect(dentist.preview).to_have_js_property("naturalWidth", 64)
    expect(dentist.banner).to_have_count(0)

    dentist.press("Take a photo")
    dentist.press("Click to Access Webcam")
    dentist.page.wait_for_function("[...document.querySelectorAll('video')].some((video) => video.videoWidth)")
    dentist.press("capture photo")
    expect(dentist.preview).not_to_have_js_property("naturalWidth", 64)
    assert dentist.check() == "The claim is supported"


def test_a_double_click_runs_once_and_stop_frees_the_server(dentist, served):
    asked = Event()
    stopped = Event()

    def slowly(request):
        asked.set()
        stopped.wait(300)
        return "Is there a bus?"

    served.queue = ["perception"]
    served.respond = slowly
    dentist.press("Settings")
    dentist.choose("Writer of the sub-questions", "served")
    dentist.field("answer").fill("There is a cup and a bus.")
    dentist.button("Check").dblclick()
    expect(dentist.result).to_contain_text("Round 1", timeout=PATIENCE)
    dentist.press("Check")
    assert asked.wait(60)
    dentist.press("Stop")
    expect(dentist.banner).to_contain_text("Stopped")
    assert dentist.record()["stop"] == "cancelled"

    dentist.choose("Writer of the sub-questions", "quick")
    dentist.press("Check")
    expect(dentist.banner).to_contain_text("Starting")
    stopped.set()
    expect(dentist.banner).to_contain_text("was corrected", timeout=PATIENCE)
    assert len(served.requests) == 2
    expect(dentist.recent).to_have_count(1)


def test_a_failing_endpoint_leaves_the_steps_so_far_and_the_tokens_used(dentist, served):
    served.queue = ["perception", "Is there a bus in the image?", Refuses(401)]
    dentist.press("Settings")
    dentist.choose("Writer of the sub-questions", "served")
    assert dentist.check("There is a bus.") == "Could not finish"
    for words in ("refused the key", "Round 1", "20 tokens in, 6 out"):
        expect(dentist.result).to_contain_text(words)


def test_at_a_phones_width_errors_and_results_come_into_view(page, tmp_path):
    page.set_viewport_size(PHONE)
    tab = Tab(page, "hear")
    (tmp_path / "notes.mp4").write_text("Dear diary")
    tab.upload(tmp_path / "notes.mp4")
    assert tab.check("I hear rain.") == "Could not finish"
    expect(tab.banner).to_contain_text("notes.mp4 is not a video or sound file")
    expect(tab.banner).to_be_in_viewport(ratio=1)
    expect(tab.field("answer")).to_have_value("I hear rain.")

    for kind, example in (("hear", "No sound at all"), ("dentist", "Invented objects")):
        tab = Tab(page, kind)
        assert tab.run(example) != "Could not finish"
        expect(tab.preview).to_have_count(1)
        expect(tab.result.locator(".answer")).to_be_in_viewport()
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_markup_stays_text_in_the_page_its_history_and_the_report(page, tmp_path):
    tab = Tab(page, "dentist")
    tab.upload(shutil.copy(EXAMPLES / "cat.jpg", tmp_path / "<img src=x onerror=window.pwned=1>.jpg"))
    tab.check(MARKUP, f"What colour is {MARKUP}")
    expect(tab.recent).to_have_count(1)
    _, html = tab.download("as a web page")
    report = page.context.new_page()
    report.set_content(html)
    for shown in (page, report):
        assert shown.locator(".so.result").inner_text().count(MARKUP) >= 2
        assert shown.locator("img[src=x], a[href^=javascript]").count() == 0
        assert shown.evaluate("window.pwned") is None


def test_a_report_is_named_after_its_clip_and_carries_its_sound(hear):
    hear.check(TWO_SOUNDS)
    name, html = hear.download("as a web page")
    assert name == "late-report.html"
    assert 'src="data:audio/' in html


@pytest.mark.parametrize(
    ("kind", "name", "words"),
    [("hear", "hear.json", "dog barking"), ("dentist", "dentist.json", "laptop"), ("dentist", "reasoning.json", None)],
)
def test_a_record_of_the_first_release_opens_whole(page, kind, name, words):
    saved = json.loads((RELEASED / name).read_text())
    tab = open_saved(page, kind, RELEASED / name)
    expect(tab.result).to_contain_text(saved["question"])
    expect(tab.preview).to_have_count(1)  # its file is among the examples
    if words:
        expect(tab.result.locator(".hallucinated.mark").first).to_contain_text(words)
    else:
        tab.result.get_by_text("Every step").first.click()
        expect(tab.result.locator(".steps").first).to_be_visible()
    assert tab.record().keys() >= saved.keys()


@pytest.mark.parametrize("kind", ["hear", "dentist"])
def test_a_file_of_results_gives_any_row_in_full(page, kind):
    file = RELEASED / f"{kind}_results.jsonl"
    rows = [json.loads(line) for line in file.read_text().splitlines()]
    tab = open_saved(page, kind, file)
    expect(tab.result).to_contain_text("from row 1")

    number = page.get_by_label("Row to show").locator("visible=true")
    number.fill("3")
    number.press("Enter")
    expect(tab.result).to_contain_text("from row 3")
    expect(tab.result).to_contain_text(rows[2]["question"])


def test_a_file_that_is_no_record_is_refused_in_a_sentence(page):
    tab = open_saved(page, "hear", RELEASED / "labels.csv")
    expect(page.get_by_text("labels.csv is not a saved record")).to_be_visible()
    tab.upload(RELEASED / "dentist.json", "saved")
    expect(page.get_by_text("belongs in the other tab")).to_be_visible()


def test_a_swap_is_named_with_its_verdict_and_is_not_put_over_the_next_video(page, late_bark):
    tab = Tab(page, "hear")
    tab.run("A swapped soundtrack")
    for place in (tab.banner, tab.recent):
        expect(place).to_contain_text("cat_over_drums.mp4")
    expect(tab.recent).to_contain_text("What do you hear?")

    tab.upload(late_bark)
    expect(page.get_by_text("was removed with its video")).to_be_visible()
    assert tab.check(TWO_SOUNDS) == HALF_TRUE
    assert "soundtrack" not in tab.record()


def test_a_swapped_run_is_never_played_or_exported_with_the_videos_own_sound(page, late_bark):
    tab = Tab(page, "hear")
    tab.upload(EXAMPLES / "launch.mp4")
    tab.press("Swap the soundtrack")
    tab.upload(late_bark, "soundtrack")
    tab.check(TWO_SOUNDS)
    expect(tab.recent).to_have_count(1)

    tab = reloaded(tab)
    tab.recent.locator(".show").click()
    expect(tab.result).to_contain_text("late.wav as its swapped soundtrack")
    tab.upload(EXAMPLES / "launch.mp4")
    expect(page.locator("video[data-plays]")).to_be_attached()
    expect(tab.preview).to_have_count(0)
    assert "data:video" not in tab.download("as a web page")[1]

    tab.press("Swap the soundtrack")
    tab.upload(late_bark, "soundtrack")
    expect(tab.preview).to_have_attribute("data-plays", tab.record()["soundtrack"]["sha256"])


def test_no_click_takes_a_running_check_an_upload_or_typed_text_without_a_word(page, photo, held):
    tab = Tab(page, "dentist")
    tab.run("A wrong yes")
    tab.upload(photo)
    begin_a_slow_check(tab)
    tab.recent.locator(".show").click()
    expect(page.get_by_text("A check is running")).to_be_visible()
    expect(tab.banner).to_have_class(re.compile("running"))

    tab.press("Stop")
    expect(tab.banner).to_contain_text("Stopped")
    tab.recent.locator(".show").click()
    expect(tab.part("pane")).to_contain_text(f"Put aside: {photo.name}, your text")
    tab.press("Put back")
    expect(tab.field("answer")).to_have_value("There is a cup.")
    expect(tab.preview).to_have_js_property("naturalWidth", 64)
    expect(tab.part("pane")).not_to_contain_text("Put aside")


def test_stop_stays_in_view_on_a_phone_and_a_sound_check_waits_for_no_dentist_run(dentist, held, browser, address):
    page = dentist.page
    page.set_viewport_size(PHONE)
    begin_a_slow_check(dentist)
    page.get_by_text("Open saved results").last.scroll_into_view_if_needed()
    expect(dentist.button("Stop")).to_be_in_viewport(ratio=1)

    assert Tab(page, "hear").run("No sound at all") != "Could not finish"
    expect(dentist.button("Stop the image check")).to_be_in_viewport(ratio=1)

    with browser.new_context() as stranger:
        other = stranger.new_page()
        other.goto(address)
        Tab(other, "dentist").press("A wrong yes")
        expect(other.locator(".progress:visible")).to_have_attribute("data-place", "You are next in the queue.")


def test_a_pin_tells_a_stopped_run_from_a_finished_one(dentist, held):
    dentist.check("There is a cup.")
    dentist.press("Pin")
    begin_a_slow_check(dentist)
    expect(dentist.result.locator(".answer")).to_be_visible()
    dentist.press("Stop")
    comparison = dentist.part("comparison")
    expect(comparison.locator("tr", has_text="Result")).to_contain_text("Stopped")
    expect(comparison.locator("tr", has_text="cup")).to_contain_text("not judged")


def test_typed_cuts_move_only_themselves_and_a_pin_keeps_them(hear):
    hear.check(TWO_SOUNDS)
    hear.press("Be stricter or more lenient")
    lower, upper = (hear.page.get_by_label(f"number input for {words}") for words in ("Hallucinated", "Supported"))
    fitted = round(float(lower.input_value()) / 100, 3)
    upper.fill("0")
    expect(hear.page.get_by_text("The verdicts have not moved")).to_be_visible()
    upper.press_sequentially("80")
    upper.blur()
    expect(hear.page.get_by_text("The verdicts have not moved")).to_be_hidden()
    assert hear.record()["settings"]["cuts"] == [fitted, 0.8]

    upper.fill("100")
    lower.fill("500")
    lower.blur()
    expect(lower).to_have_value("100")
    expect(hear.recent.first).to_contain_text("Neither sound")
    assert hear.record()["settings"]["cuts"] == [1, 1]

    hear.press("Pin")
    hear.check()
    expect(hear.part("comparison").locator("tr", has_text="Cuts")).to_contain_text("1.0, 1.0")


def test_a_reload_keeps_the_tab_and_a_reopened_runs_report_keeps_its_picture(page, photo):
    tab = Tab(page, "dentist")
    tab.upload(photo)
    tab.check("There is a cup.")
    expect(tab.recent).to_have_count(1)
    page.reload()
    expect(page.get_by_role("tab", name="Dentist")).to_have_attribute("aria-selected", "true")
    tab.recent.locator(".show").click()
    expect(tab.result).to_contain_text("There is a cup")
    assert "data:image/jpeg" in tab.download("as a web page")[1]


def test_video_llama_is_offered_in_view_and_a_deaf_describer_is_told_before_the_click(hear):
    expect(hear.page.get_by_text(defaults.VIDEO_LLAMA_TERMS)).to_be_visible()
    warning = hear.page.get_by_text("nothing to say of a sound file")
    hear.choose("Model that answers", "SmolVLM2")
    expect(warning).to_contain_text("or choose Video-LLaMA")
    hear.field("answer").fill("I hear rain.")
    expect(warning).to_be_hidden()


def test_a_removal_reads_as_one_and_an_emptied_answer_says_so(dentist):
    dentist.check("There is a cup, a laptop and a spoon.")
    expect(dentist.result.locator(".answer")).to_contain_text("a cup, a laptop and a spoon")
    assert dentist.result.locator(".answer").evaluate(NOT_STRUCK) == "There is a cup and a spoon."
    expect(dentist.evidence).to_contain_text("removed")
    expect(dentist.result.locator(".corrected")).to_have_text("There is a cup and a spoon.")
    dentist.check("There is a laptop.")
    expect(dentist.result).to_contain_text("Nothing of the answer is left")


def test_a_label_does_not_hide_its_small_box(dentist):
    dentist.check("There is a cup.")
    dentist.mark("cup").click()
    box = dentist.result.locator(".box:visible")
    box.evaluate("box => Object.assign(box.style, { width: '14px', height: '14px' })")
    outline, label = box.bounding_box(), box.locator("*").bounding_box()
    assert label["y"] + label["height"] <= outline["y"] + 1 or label["y"] >= outline["y"] + outline["height"] - 1


def test_one_button_fits_clap_or_says_why_it_cannot(page, data, kept):
    esc10_archive(data, kept / "ESC-10.zip")
    tab = Tab(page, "hear")
    tab.press("Fit the models")
    tab.press("Fit the chosen models")
    status = page.locator("#fit-result")
    expect(status).to_contain_text("Could not load whisper")

    tab.press("Settings")
    page.get_by_role("checkbox", name="Whisper").uncheck()
    tab.press("Fit the chosen models")
    expect(status).to_contain_text("held-out sentences", timeout=PATIENCE)
    assert (kept / "panel.json").exists() == ("The fit is kept" in status.inner_text())
    (kept / "panel.json").unlink(missing_ok=True)


def test_a_wrong_yes_reads_as_its_correction_in_the_page_and_its_download(page):
    tab = Tab(page, "dentist")
    tab.upload(EXAMPLES / "cat.jpg")
    tab.check("Yes, there is a bus in the image.", "Is there a bus in the image?")
    final = tab.record()["final"]
    assert final.startswith("No")
    download = page.context.new_page()
    download.set_content(tab.download("as a web page")[1])
    for shown in (tab.result, download):
        assert shown.locator(".answer").evaluate(NOT_STRUCK) == final


def test_a_pin_loses_neither_a_colour_nor_a_count_to_their_object(dentist):
    dentist.check("There is a saucer and there are cups.")
    dentist.press("Pin")
    dentist.check("There is a white saucer and there are three cups.")
    for words in ("white", "three"):
        expect(dentist.part("comparison").locator("tbody th", has_text=words)).to_have_count(1)


def test_letting_one_model_decide_keeps_the_recent_run_as_it_was_checked(hear):
    hear.check(TWO_SOUNDS)
    hear.press("Be stricter or more lenient")
    hear.page.get_by_label("YAMNet alone").check()
    expect(hear.recent).to_have_count(2)
    hear = reloaded(hear)
    hear.recent.last.locator(".show").click()
    expect(hear.banner).to_be_visible()
    assert hear.record()["settings"]["thresholds"] == {}


def test_an_examples_texts_leave_with_its_file_and_the_visitors_own_stay(page, late_bark):
    tab = Tab(page, "hear")
    tab.run("A leading question")
    tab.upload(late_bark)
    expect(tab.field("answer")).to_have_value("")
    expect(tab.field("question")).to_have_value("What do you hear?")

    tab.run("A leading question")
    tab.field("answer").fill("No.")
    tab.upload(late_bark)
    expect(tab.field("question")).to_have_value("What do you hear?")
    expect(tab.field("answer")).to_have_value("No.")


def test_in_a_long_answer_the_faults_stand_out_and_the_rest_is_shown_on_request(dentist):
    dentist.check(LONG)
    supported = dentist.result.locator(".answer .mark.supported")
    assert supported.count() > 8
    assert supported.evaluate_all(UNDERLINED) == 0
    assert dentist.banner.locator("h2").bounding_box()["height"] < 35
    expect(dentist.result.locator(".account .supported:visible")).to_have_count(0)
    expect(dentist.result.locator(".account")).to_contain_text("Removed “")

    dentist.page.get_by_label("Mark every claim").check()
    assert supported.evaluate_all(UNDERLINED) > 8
    dentist.result.get_by_text("Every step").first.click()
    group = dentist.result.locator(".group:visible").first
    expect(group).to_contain_text("There is a cup near a plate.")
    expect(group.locator(".verdict", has_text="Is there a plate").first).to_be_visible()
    expect(group).not_to_contain_text("spoon")


def test_the_steps_of_a_long_answer_unfold_in_view(dentist, served, held):
    dentist.page.set_viewport_size(PHONE)
    served.queue = ["perception"]
    dentist.choose_in_settings("Writer of the sub-questions", "served")
    dentist.field("answer").fill(LONG * 4)
    dentist.press("Check")
    expect(dentist.result.get_by_text("Round 1")).to_be_in_viewport()
    dentist.press("Stop")


def test_that_the_chosen_model_cannot_hear_is_said_before_any_file_is_chosen(page):
    Tab(page, "hear").choose("Model that answers", "SmolVLM2")
    expect(page.get_by_text("cannot hear")).to_be_visible()


def test_a_recent_run_shows_the_start_of_its_answer(hear):
    hear.check(TWO_SOUNDS)
    expect(hear.recent).to_contain_text(TWO_SOUNDS)


def test_the_verdicts_stay_in_view_while_their_cuts_are_moved_in_percent(hear):
    hear.check(TWO_SOUNDS)
    hear.press("Be stricter or more lenient")
    upper = hear.page.get_by_label("number input for Supported from")
    upper.focus()
    for part in (upper, hear.banner, hear.mark("violin")):
        expect(part).to_be_in_viewport()
    assert float(upper.input_value()) > 1


def test_a_photo_in_the_sound_tab_is_called_a_picture(page):
    tab = Tab(page, "hear")
    tab.upload(EXAMPLES / "cat.jpg")
    tab.check("I hear a cat.")
    expect(tab.banner).to_contain_text("is a picture")


@pytest.mark.parametrize(("kind", "answer", "name"), [("hear", TWO_SOUNDS, "YAMNet"), ("dentist", LONG, "detector")])
def test_the_page_and_a_result_use_a_visitors_words(page, late_bark, photo, kind, answer, name):
    tab = Tab(page, kind)
    tab.upload(late_bark if kind == "hear" else photo)
    tab.check(answer)
    tab.press("Settings")
    tab.result.locator("details").evaluate_all("folds => folds.forEach((fold) => (fold.open = true))")
    assert JARGON.findall(page.locator("body").inner_text()) == []
    expect(tab.banner).to_contain_text(re.compile(f"Checked by.*{name}"))
    expect(page.get_by_role("tab", name="Dentist")).to_contain_text("Image")

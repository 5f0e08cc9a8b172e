"""The Batches tab in Chromium, with scripted models."""

import csv
import json
import re
import shutil
from threading import Event
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from tests.support.files import silence, tone, video, wav
from tests.support.loopback import text_of
from tests.support.needs import EXAMPLES
from tests.support.page import Batches, Tab

pytestmark = pytest.mark.slow

TWO_SOUNDS = "I hear a dog barking and a violin playing."
THINGS = ["cup", "laptop", "bus", "spoon", "chair", "bowl", "book", "clock", "vase", "fork", "knife", "bed"]


@pytest.fixture
def rows(photo, tmp_path):
    """Twelve answers about one photo, by one model, in two styles."""
    lines = [f"{photo.name},What is there?,There is a {thing}.,mine,style{len(thing) % 2}\n" for thing in THINGS]
    (tmp_path / "rows.csv").write_text("image,question,answer,model,style\n" + "".join(lines))
    return tmp_path / "rows.csv"


@pytest.fixture
def slow_batch(page, photo, tmp_path, served, monkeypatch):
    """A batch of two rows that has done its first. Setting the event lets it do the second."""
    released = Event()

    def slowly(request):
        if "second" in text_of(request):
            released.wait(300)
        return "There is a cup." if "What is" in text_of(request) else "Yes."

    monkeypatch.setattr(served, "respond", slowly)
    with ZipFile(tmp_path / "slow.zip", "w") as archive:
        archive.writestr("rows.csv", f"image,question\n{photo.name},What is first?\n{photo.name},What is second?\n")
        archive.write(photo, photo.name)
    Tab(page, "dentist").choose_in_settings("Model that answers", "served")
    tab = Batches(page)
    tab.give(tmp_path / "slow.zip", media="Photos")
    tab.press("Run")
    expect(tab.banner).to_contain_text("1 of 2 rows done")
    yield tab, released
    released.set()


def saved(tab, label, folder):
    name, text = tab.download(label)
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def label_in_turn(tab, keys):
    tab.press("Label answers")
    for number, key in enumerate(keys, 1):
        expect(tab.sheet).to_contain_text(f"Answer {number} of")
        tab.page.keyboard.press(key)


def test_a_zip_of_clips_runs_as_a_batch_whose_paths_cannot_leave_it(page, late_bark, tmp_path):
    rows = f"media,answer,model\nclips/late.wav,{TWO_SOUNDS},one\nclips/late.wav,I hear a dog barking.,two\n"
    outside = shutil.copy(late_bark, tmp_path / "outside.wav")
    with ZipFile(tmp_path / "run.zip", "w") as archive:
        archive.writestr("run/rows.csv", f"{rows}{outside},I hear rain.,one\n")
        archive.write(late_bark, "run/clips/late.wav")
    tab = Batches(page)
    assert tab.start(tmp_path / "run.zip") == "Finished 3 rows, and 1 failed"
    expect(tab.report.locator("[data-row]")).to_have_count(3)
    assert "data:audio" in tab.download("the report")[1]
    results = [json.loads(line) for line in tab.download("the results")[1].splitlines()]
    assert [result.get("verdict") for result in results] == ["hallucinated", "supported", None]

    tab.start(tmp_path / "run.zip", media="Photos")
    expect(tab.banner).to_contain_text("These files are clips")


def test_a_batch_of_photos_shows_its_progress_stops_and_resumes(slow_batch, served):
    tab, released = slow_batch
    tab.press("Stop the batch")
    expect(tab.banner).to_contain_text("Stopped after 1 of 2 rows")
    expect(tab.report.locator("[data-row]")).to_have_count(1)
    released.set()
    assert tab.run("Run") == "Finished 2 rows"
    expect(tab.report.locator("[data-row]")).to_have_count(2)
    assert sum("What is first?" in text_of(request) for request in served.requests) == 1


def test_ten_answers_are_labelled_by_keyboard_across_a_reload_and_correct_the_report(page, rows, photo, tmp_path):
    tab = Batches(page)
    assert tab.start(rows, photo, media="Photos") == "Finished 12 rows"
    expect(tab.report.locator("body")).to_contain_text("Called hallucinated")
    tab.press("Label answers")

    sheet = tab.sheet
    given = {}
    for number in range(1, 11):
        if number == 6:
            page.reload()
        expect(sheet).to_contain_text(f"Answer {number} of 12")
        expect(sheet.locator("img")).to_have_js_property("naturalWidth", 64)
        assert page.locator("iframe, .mark:visible").count() == 0
        key = "y" if number <= 3 else "n"
        given[sheet.locator(".answer").inner_text()] = {"y": "yes", "n": "no"}[key]
        page.keyboard.press(key)
    expect(sheet).to_contain_text("Answer 11 of 12")
    page.keyboard.press("Escape")
    expect(tab.report.locator("body")).to_contain_text("Hallucinated, corrected by the audit")

    sample = csv.DictReader(tab.download("the labels")[1].lstrip("\ufeff").splitlines())
    assert {row["answer"]: row["hallucinated"] for row in sample if row["hallucinated"]} == given

    # On another day the server may have lost the batch. Its results bring the labels back.
    (tmp_path / "results.jsonl").write_text(tab.download("the results")[1], encoding="utf-8")
    tab.press("Delete this batch")
    expect(tab.banner).to_have_count(0)
    tab.start(tmp_path / "results.jsonl", work="Open results")
    expect(tab.part("audit")).to_contain_text("10 of 12 labelled")


def test_a_probe_runs_on_photos_alone(page):
    tab = Batches(page)
    photos = [EXAMPLES / name for name in ("coffee.jpg", "cat.jpg")]
    assert tab.start(*photos, work="Probe a model", media="Photos").startswith("Finished")
    expect(tab.report.locator("body")).to_contain_text("is right on")
    expect(tab.button("Label answers")).to_have_count(0)


def test_the_tab_says_what_a_row_is_and_its_sample_runs_at_a_click_through_to_a_corrected_table(page):
    tab = Batches(page)
    expect(page.get_by_text("A row is one answer")).to_be_in_viewport()
    assert tab.run("Try the sample") == "Finished 20 rows"
    label_in_turn(tab, "nnyy" * 5)
    expect(tab.report.locator("#shares")).to_contain_text("corrected")
    expect(tab.part("audit")).to_contain_text("20 of 20 labelled")


@pytest.mark.parametrize("table", ["media,prediction,response\nlate.wav,I hear rain.,I hear a dog.", "media\nlate.wav"])
def test_a_message_names_the_pages_controls_and_no_flag(page, late_bark, tmp_path, table):
    Tab(page, "hear").choose("Model that answers", "SmolVLM2")
    (tmp_path / "rows.csv").write_text(table)
    tab = Batches(page)
    tab.start(tmp_path / "rows.csv", late_bark)
    assert not re.search("--[a-z]|Type an answer|second-opinion", tab.banner.inner_text())
    expect(tab.banner).to_contain_text(re.compile("Choose the columns|cannot hear"))


def test_two_visitors_with_the_same_zip_cannot_see_stop_or_delete_each_others_batch(
    slow_batch, browser, address, tmp_path
):
    mine, released = slow_batch
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(address)
        Tab(page, "dentist").choose_in_settings("Model that answers", "served")
        theirs = Batches(page)
        theirs.give(tmp_path / "slow.zip", media="Photos")
        theirs.press("Run")
        theirs.press("Stop the batch")
        expect(theirs.banner).to_contain_text("Stopped before it began")
        released.set()
        assert mine.headline() == "Finished 2 rows"
        assert theirs.run("Run") == "Finished 2 rows"
        theirs.press("Delete this batch")
        expect(theirs.banner).to_have_count(0)
    mine.page.reload()
    expect(mine.banner).to_contain_text("Finished 2 rows")


def test_a_second_tab_follows_a_running_batch(slow_batch, address):
    first, released = slow_batch
    page = first.page.context.new_page()
    page.goto(address)
    second = Batches(page)
    expect(second.banner).to_contain_text("1 of 2 rows done")
    released.set()
    expect(second.banner).to_contain_text("Finished 2 rows")
    expect(second.report.locator("[data-row]")).to_have_count(2)


def test_downloaded_labels_open_again_with_their_results_or_alone(page, rows, photo, tmp_path):
    tab = Batches(page)
    tab.start(rows, photo, media="Photos")
    label_in_turn(tab, ["y", "n", "n", "Escape"])
    expect(tab.part("audit")).to_contain_text("3 of 12 labelled")
    results, labels = (saved(tab, name, tmp_path) for name in ("the results", "the labels"))
    for files, count in (([results, labels], 3), ([results], 0), ([labels], 3)):
        page.evaluate(
            "Object.keys(localStorage).filter((key) => /label/.test(key)).map((key) => delete localStorage[key])"
        )
        assert tab.start(*files, work="Open results") == "The results are open"
        expect(tab.part("audit")).to_contain_text(f"{count} of 12 labelled")


def test_a_probes_downloaded_results_open_again(page, tmp_path):
    tab = Batches(page)
    tab.start(EXAMPLES / "coffee.jpg", EXAMPLES / "cat.jpg", work="Probe a model", media="Photos")
    assert tab.start(saved(tab, "the results", tmp_path), work="Open results") == "The results are open"
    expect(tab.report.locator("body")).to_contain_text("is right on")


def test_rows_without_their_media_are_not_finished_and_the_banner_says_why(page, rows):
    tab = Batches(page)
    assert tab.start(rows, media="Photos") == "Nothing was checked"
    expect(tab.banner).to_contain_text("photo.png")
    expect(page.locator("iframe")).to_have_count(0)


def test_a_probe_that_asked_nothing_is_not_finished(page, tmp_path):
    tab = Batches(page)
    assert tab.start(wav(tmp_path / "quiet.wav", silence(2)), work="Probe a model") == "No question was asked"


def test_a_click_on_label_answers_is_not_lost_while_the_report_is_being_drawn_again(page, rows, photo):
    tab = Batches(page)
    tab.start(rows, photo, media="Photos")
    expect(tab.report.locator("h1")).to_be_visible()
    held = []
    page.route("**/queue/join*", lambda route: held.append(route), times=1)
    with page.expect_request("**/queue/join*"):
        page.evaluate("page.showBatch(localStorage['second-opinion-batch'])")  # as when a run ends
    tab.press("Label answers")
    held[0].continue_()
    expect(tab.sheet).to_contain_text("Answer 1 of 12")


def test_the_steps_of_an_audit_make_no_new_copy_of_a_clip(page, kept, tmp_path):
    clip = video(tmp_path / "old.avi", tone("dog barking", 2))
    (tmp_path / "rows.csv").write_text("media,answer\n" + "".join(f"old.avi,I hear {n} dogs.\n" for n in range(2, 6)))
    tab = Batches(page)
    tab.start(tmp_path / "rows.csv", clip)
    label_in_turn(tab, "y")
    expect(tab.sheet).to_contain_text("Answer 2 of 4")
    before = set(kept.rglob("*"))
    page.keyboard.press("y")
    expect(tab.sheet).to_contain_text("Answer 3 of 4")
    expect(tab.sheet.locator("video")).to_have_js_property("videoWidth", 96)
    assert set(kept.rglob("*")) == before


def test_uploads_and_batches_share_one_limit(page, kept, rows):
    filler = kept / "second-opinion" / "filler"
    with filler.open("wb") as sparse:
        sparse.truncate(21 * 2**30)
    try:
        Batches(page).field("file").first.set_input_files(rows)
        expect(page.get_by_text("would be larger than the limit")).to_be_visible()
    finally:
        filler.unlink()


def test_too_many_rows_are_refused_before_all_are_counted(page, tmp_path):
    (tmp_path / "many.csv").write_text("media,answer\n" + "late.wav,I hear rain.\n" * 100_000)
    tab = Batches(page)
    assert tab.start(tmp_path / "many.csv") == "Could not start"
    expect(tab.banner).not_to_contain_text("100,000")
    expect(tab.banner).to_contain_text("more than 500 rows")


def test_a_refusal_takes_the_last_batchs_report_away(page, rows, photo):
    tab = Batches(page)
    tab.start(rows, photo, media="Photos")
    expect(page.locator("iframe")).to_have_count(1)
    assert tab.start(rows, photo, media="Clips") == "Could not start"
    expect(page.locator("iframe")).to_have_count(0)
    expect(tab.button("Download the results")).to_have_count(0)


def test_the_downloads_follow_compare_by_and_the_table_comes_as_csv_and_latex(page, rows, photo):
    tab = Batches(page)
    tab.start(rows, photo, media="Photos")
    page.get_by_label("style", exact=True).check()
    expect(tab.report.locator("h1")).to_contain_text("by style")
    assert "answers, by style" in tab.download("the report")[1]
    for suffix in (".csv", ".tex"):
        with page.expect_download() as started:
            tab.report.locator(f"a[download$='table{suffix}']").click()
        assert "style1" in started.value.path().read_text("utf-8")


def test_the_report_comes_into_view_and_scrolls_with_the_page(page, rows, photo):
    tab = Batches(page)
    tab.start(rows, photo, media="Photos")
    expect(tab.report.locator("h1")).to_be_in_viewport()
    page.wait_for_function("document.querySelector('iframe').offsetHeight > 1500")
    assert tab.report.locator("html").evaluate("root => root.scrollHeight <= innerHeight")


def test_the_last_of_many_rows_plays(page, tmp_path):
    clip = video(tmp_path / "old.avi", tone("dog barking", 2))
    (tmp_path / "rows.csv").write_text("media,answer\n" + "old.avi,I hear a dog barking.\n" * 45)
    tab = Batches(page)
    assert tab.start(tmp_path / "rows.csv", clip) == "Finished 45 rows"
    last = tab.report.locator("[data-row]").last
    expect(last.locator("audio")).to_have_count(1)
    last.scroll_into_view_if_needed()
    expect(last.locator("audio")).to_have_js_property("readyState", 4)

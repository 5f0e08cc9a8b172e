"""The report as a file that is opened in Chromium."""

import pytest
from playwright.sync_api import expect

from core.report import write_report
from tests.support import files
from tests.support.page import chromium
from tests.support.saved import flagged_rows, image_row, results_file, sound_row

pytestmark = pytest.mark.slow

FALSE, TRUE = "hallucinated", "supported"
DOWNLOADS = {
    "the tables as CSV": "report-table.csv",
    "the tables as LaTeX": "report-table.tex",
    "the chart": "report-chart.svg",
    "each answer": "report-answers.csv",
    "each claim": "report-claims.csv",
}
PHONE = {"width": 375, "height": 700}


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def show(browser, tmp_path):
    """Open the report of some rows. It must raise no error and break none of its own policy."""
    page = browser.new_page()
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))

    def opened(rows, **options):
        report = tmp_path / "out" / "report.html"
        write_report([results_file(tmp_path / "results.jsonl", rows)], report, **options)
        page.goto(report.as_uri())
        return page

    yield opened
    page.close()
    assert errors == []


def shown(page):
    return page.locator("[data-row]:visible")


def test_the_filters_combine_and_clear(show):
    page = show(
        [
            sound_row("wild", {"dog barking": FALSE}, "yard.wav", columns={"place": "Lisbon"}),
            sound_row("wild", {"cat meowing": FALSE, "dog barking": TRUE}, "hall.wav"),
            sound_row("wild", {"rain falling": TRUE}, "roof.wav", columns={"place": "Lisbon"}),
            sound_row("careful", {"dog barking": FALSE}, "roof.wav"),
        ]
    )
    expect(page.locator(".key span")).to_have_text(["Hallucinated", "Supported"])
    page.locator("#filter-group").select_option(label="wild")
    expect(shown(page)).to_have_count(3)
    page.get_by_label("Verdict").select_option(label="Hallucinated")
    expect(shown(page)).to_have_count(2)
    page.get_by_label("Search").fill("lisbon DOG")
    expect(shown(page)).to_contain_text("yard.wav")
    expect(page.locator("#row-count")).to_have_text("1 of 4 rows.")

    page.get_by_role("button", name="dog barking 1 of 2").press("Enter")
    expect(shown(page)).to_contain_text("yard.wav")
    expect(page.locator("#row-count")).to_contain_text("which invent “dog barking”")
    page.get_by_role("button", name="Clear").click()
    expect(shown(page)).to_have_count(4)


def test_a_count_of_changes_leads_to_the_two_answers_side_by_side(show):
    page = show(flagged_rows("base", [1, 0, 1, 0]) + flagged_rows("tuned", [0, 1, 0, 0]))
    page.get_by_role("button", name="2 fixed").click()
    expect(page.locator("#row-count")).to_have_text("2 of 2 answers fixed from base to tuned.")
    heads = [" ".join(head.split()[:3]) for head in shown(page).locator(".row-head").all_inner_texts()]
    assert heads == [
        "Hallucinated base 0.wav",
        "Supported tuned 0.wav",
        "Hallucinated base 2.wav",
        "Supported tuned 2.wav",
    ]
    left, right = (shown(page).nth(place).bounding_box() for place in (0, 1))
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] <= right["x"]
    page.get_by_label("Search").fill("2.wav base")
    expect(shown(page)).to_have_count(2)
    page.get_by_role("button", name="Clear").click()
    expect(shown(page).locator(".row-head .badge")).to_have_text(["Hallucinated"] * 3 + ["Supported"] * 5)


@pytest.mark.parametrize("embed_mb", [1, 0], ids=["embedded", "linked"])
def test_a_claim_plays_its_own_rows_clip_and_a_photo_shows(show, tmp_path, photo, embed_mb):
    short = files.wav(tmp_path / "short #1.wav", files.tone("rain falling", 3))
    long = files.wav(tmp_path / "long 100%.wav", files.tone("dog barking", 8))
    rows = [sound_row("a", {"rain falling": TRUE}, short), sound_row("a", {"dog barking": TRUE}, long)]
    page = show([*rows, image_row("a", {"cup": "supported"}, photo)], embed_mb=embed_mb)
    row = shown(page).nth(1)
    row.scroll_into_view_if_needed()
    expect(row.locator("audio[src]")).to_be_attached()
    row.locator(".mark").click()
    expect(row.get_by_text("The reason for dog barking.")).to_be_visible()
    expect(row.locator("audio")).to_have_js_property("paused", False)
    expect(row.locator("audio")).to_have_js_property("readyState", 4)
    assert row.locator("audio").evaluate("player => player.duration") == pytest.approx(8, abs=0.2)
    expect(page.get_by_alt_text("photo.png")).to_have_js_property("naturalWidth", 64)


def test_a_thousand_rows_come_a_page_at_a_time_with_few_players(show, tmp_path):
    clip = files.wav(tmp_path / "clip.wav", files.tone("dog barking", 3))
    rows = [sound_row("a", {"dog barking": TRUE}, clip, columns={"id": f"take{n}x"}) for n in range(1000)]
    page = show(rows)
    expect(shown(page)).to_have_count(50)
    page.get_by_role("button", name="Show more").click()
    expect(shown(page)).to_have_count(100)
    assert page.locator("audio[src]").count() < 50
    page.get_by_label("Search").fill("take999x")
    expect(shown(page)).to_contain_text("row 1000")
    shown(page).scroll_into_view_if_needed()
    expect(shown(page).locator("audio")).to_have_js_property("readyState", 4)


def test_text_stays_text_everywhere_in_the_page(show):
    text = "'\"></script></title></text><u>{{7*7}}"
    failed = {"format": 1, "kind": "hear", "error": text, "bad_input": True, "inputs": {"answer": text}}
    rows = [
        sound_row(text, {f"{text} barking": FALSE}, text, question=text, columns={text: text}),
        image_row(text, {text: "refuted"}, text, question=text),
        failed,
    ]
    page = show(rows, by=text)
    expect(page.locator("u")).to_have_count(0)
    expect(page.locator("h1")).to_contain_text("</title>")
    expect(page.locator(".row-error")).to_have_text(text)
    expect(shown(page).first.locator(".answer")).to_contain_text("</script></title></text><u>{{7*7}}")
    page.locator("[data-subject]").first.click()
    expect(shown(page)).to_have_count(1)


def test_nothing_spills_off_a_phone_and_the_chart_follows_the_theme(show, photo):
    name = "a_very_long_name_of_a_model_" * 4
    page = show([image_row(name, {"cat": "refuted"}, photo, columns={"source": "x" * 300})] * 10)
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    for theme, ink in {"light": "rgb(15, 23, 42)", "dark": "rgb(241, 245, 249)"}.items():
        page.emulate_media(color_scheme=theme)
        expect(page.locator(".chart .ink").first).to_have_css("fill", ink)


def test_the_tables_the_chart_and_the_rows_download(show):
    page = show([sound_row("wild", {"dog barking": FALSE})] * 10)
    for link, name in DOWNLOADS.items():
        with page.expect_download() as started:
            page.get_by_role("link", name=link).click()
        assert started.value.suggested_filename == name
        assert "wild" in started.value.path().read_text("utf-8")

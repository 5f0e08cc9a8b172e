"""The report's figures, media and files. What it does in a browser is in test_report_page.py."""

import base64
import csv
import html
import io
import json
import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
from PIL import Image
from scipy import stats

from core import InputError
from core.records.saved import read_saved
from core.render.report import columns_of, comparison_page, report_name, write_report
from tests.support import files
from tests.support.needs import EXAMPLES, RELEASED
from tests.support.saved import image_row, results_file, sound_row

FALSE, UNSURE, TRUE = "hallucinated", "cannot_tell", "supported"


class Report:
    """The report of some rows, with all that it wrote."""

    def __init__(self, folder, rows, **options):
        self.source = results_file(folder / "results.jsonl", rows)
        summary = write_report([self.source], folder / "out" / "report.html", **options)
        self.text = summary.text
        self.cautions = summary.figures["cautions"]
        self.groups = {group["name"]: group for group in summary.figures["groups"]}
        self.page = (folder / "out" / "report.html").read_text("utf-8")
        self.sheet = (folder / "out" / "report-claims.csv").read_bytes()
        self.claims = list(csv.DictReader(io.StringIO(self.sheet.decode("utf-8-sig"), newline="")))
        self.previews = json.loads(re.search(r'id="previews".*?>(.*?)</script>', self.page)[1])

    def download(self, name):
        return decoded(html.unescape(re.search(f'download="{name}" href="(.*?)"', self.page)[1]))

    @property
    def chart(self):
        return ElementTree.fromstring(self.download("report-chart.svg"))


def decoded(address):
    return base64.b64decode(address.partition(",")[2])


def counts(shares):
    return shares["hallucinated"]["count"], shares["undecided"]["count"], shares["total"]


def loudest_pitch(address):
    samples, rate = soundfile.read(io.BytesIO(decoded(address)))
    spectrum = abs(np.fft.rfft(samples))
    return round(spectrum.argmax() * rate / len(samples), -1)


@pytest.fixture
def two_models():
    return [
        sound_row("careful", {"rain falling": TRUE}, "a.wav", columns={"room_size": "small"}),
        sound_row("careful", {"wind blowing": UNSURE}, "b.wav", columns={"room_size": "large"}),
        sound_row("careful", {}, "c.wav"),
        sound_row("wild", {"dog barking": FALSE, "rain falling": TRUE}, "a.wav", columns={"room_size": "small"}),
        sound_row("wild", {"dog barking": FALSE, "cat meowing": FALSE, "wind blowing": UNSURE}, "b.wav"),
        sound_row("wild", {"dog barking": TRUE}, "c.wav"),
    ]


def test_each_model_gets_its_shares_of_claims_and_of_answers_worst_first(tmp_path, two_models):
    report = Report(tmp_path, two_models)
    wild, careful = report.groups.values()
    assert (wild["name"], counts(wild["claims"]), counts(wild["answers"])) == ("wild", (3, 1, 6), (2, 0, 3))
    assert (counts(careful["claims"]), counts(careful["answers"])) == ((0, 1, 2), (0, 1, 3))
    assert list(wild["invented"].items()) == [("dog barking", 2), ("cat meowing", 1)]
    assert report.cautions == []
    assert "wild: 50% of 6 claims" in report.text


def test_a_model_with_no_fault_in_three_answers_is_not_called_faultless(tmp_path, two_models):
    interval = Report(tmp_path, two_models).groups["careful"]["answers"]["hallucinated"]
    assert interval["high"] == pytest.approx(stats.binomtest(0, 3).proportion_ci(method="wilson").high, abs=1e-4)


def test_the_charts_bars_are_as_long_as_their_shares(tmp_path, two_models):
    bars = Report(tmp_path, two_models).chart.iterfind(".//{*}rect[@class='hallucinated']")
    wild_claims, careful_claims, wild_answers, *_ = (float(bar.get("width")) for bar in bars)
    assert careful_claims == 0
    assert wild_claims / wild_answers == pytest.approx((3 / 6) / (2 / 3), abs=0.01)


def test_rows_come_worst_first_and_failed_ones_last_and_in_no_figure(tmp_path, two_models):
    failed = {"format": 1, "kind": "hear", "error": "No such clip.", "bad_input": True}
    failed |= {"inputs": {"answer": "A dog."}, "columns": {"model": "wild"}}
    report = Report(tmp_path, [failed, *two_models])
    assert re.findall(r">row (\d)<", report.page) == ["6", "5", "3", "2", "7", "4", "1"]
    assert (report.groups["wild"]["failed"], report.groups["wild"]["answers"]["total"]) == (1, 3)
    assert "No such clip." in report.page
    assert report.cautions == ["1 of 7 rows could not be checked. They are in no figure, and come last."]


def test_any_column_makes_groups_however_its_name_is_typed(tmp_path, two_models):
    report = Report(tmp_path, two_models, by="Room size")
    assert {name: group["rows"] for name, group in report.groups.items()} == {"small": 2, "large": 1, "(blank)": 3}
    assert "did not all answer about the same files" in report.cautions[0]


def test_an_unknown_column_is_refused_with_the_choices(tmp_path, two_models):
    with pytest.raises(InputError, match=r"no column called size\..*model.*room_size"):
        Report(tmp_path, two_models, by="size")
    assert not (tmp_path / "out").exists()


def test_answers_that_different_listeners_judged_carry_a_caution(tmp_path):
    rows = [sound_row("a", {"dog barking": TRUE}), sound_row("b", {"dog barking": TRUE}, listener="ms-clap")]
    assert "not all checked alike" in Report(tmp_path, rows).cautions[0]


def test_models_with_one_short_name_stay_apart(tmp_path):
    authors = ["hf:lab/llava", "hf:other/llava", "hf:lab/qwen"]
    assert list(Report(tmp_path, [sound_row(name, {}) for name in authors]).groups) == [*authors[:2], "qwen"]


def test_images_are_counted_as_they_are_marked_and_apart_from_sounds(tmp_path):
    objects = {"cat": "refuted", "cup": "supported", "fork": "unsure", "dog": {"verdict": "refuted", "strong": False}}
    picture = image_row("omni", objects)
    picture["rounds"].append(image_row("omni", {"ghost": "refuted"})["rounds"][0])  # of a revision
    groups = Report(tmp_path, [picture, sound_row("omni", {"dog barking": TRUE})]).groups
    assert counts(groups["omni (images)"]["claims"]) == (1, 2, 4)
    assert counts(groups["omni (images)"]["answers"]) == (1, 0, 1)
    assert groups["omni (images)"]["invented"] == {"cat": 1}
    assert counts(groups["omni (clips)"]["claims"]) == (0, 0, 1)


def test_an_answer_that_reasoning_could_not_settle_is_undecided():
    page = comparison_page(read_saved(RELEASED / "reasoning.json"))
    assert re.findall(r'data-verdict="(\w+)"', page) == [UNSURE]


def test_the_csv_has_a_line_for_each_claim_with_the_users_columns(tmp_path, two_models):
    two_models[3]["columns"]["verdict"] = "mine"
    report = Report(tmp_path, two_models)
    assert len(report.claims) == 8
    expected = {"model": "wild", "row": "4", "media": "a.wav", "claim": "dog barking", "verdict": "hallucinated"}
    expected |= {"reason": "The reason for dog barking.", "room_size": "small", "row.verdict": "mine"}
    assert report.claims[0].items() >= expected.items()
    assert report.download("report-claims.csv") == report.sheet


def test_a_denial_has_the_chance_that_the_denial_is_true(tmp_path):
    row = sound_row("a", {"dog barking": FALSE})
    finding = row["sentences"][0]["claims"][0]
    finding["claim"]["negated"] = True
    finding["chance"] = 0.9
    (line,) = Report(tmp_path, [row]).claims
    assert (line["subject"], line["chance_true"]) == ("dog barking (denied)", "0.1")


def test_text_is_no_formula_in_the_csv_and_no_markup_in_the_chart(tmp_path):
    name = "=1+1</text><b>&\x07"
    report = Report(tmp_path, [sound_row(name, {"@dog barking": FALSE}, columns={"+sum": "-2+3", "odd": "\ud83d"})])
    (line,) = report.claims
    assert (line["model"], line["claim"], line["'+sum"]) == (r"'=1+1</text><b>&\x07", "'@dog barking", "'-2+3")
    assert "=1+1</text><b>& n = 1" in ["".join(text.itertext()) for text in report.chart.iterfind(".//{*}text")]


def test_a_clip_is_embedded_once_however_many_rows_name_it(tmp_path):
    clip = files.wav(tmp_path / "dog.wav", files.tone("dog barking", 3))
    (preview,) = Report(tmp_path, [sound_row(name, {}, clip) for name in "abc"]).previews
    assert loudest_pitch(preview["sound"]) == files.PITCHES["dog barking"]


def test_a_swapped_soundtrack_is_what_plays_beside_the_videos_still(tmp_path, barking):
    violin = files.wav(tmp_path / "violin.wav", files.tone("violin playing", 3))
    swapped = sound_row("a", {}, barking, soundtrack=image_row("a", {}, violin)["input"])
    first, second = Report(tmp_path, [swapped, sound_row("a", {}, barking)]).previews
    assert loudest_pitch(first["sound"]) == files.PITCHES["violin playing"]
    assert loudest_pitch(second["sound"]) == files.PITCHES["dog barking"]
    assert Image.open(io.BytesIO(decoded(first["picture"]))).size == (96, 64)


def test_past_the_limit_the_better_rows_media_are_linked(tmp_path):
    good = files.wav(tmp_path / "take #1.wav", files.tone("dog barking", 10))
    bad = files.wav(tmp_path / "take #2.wav", files.tone("rain falling", 10))
    rows = [sound_row("a", {"dog barking": TRUE}, good), sound_row("a", {"dog barking": FALSE}, bad)]
    report = Report(tmp_path, rows, embed_mb=0.1)
    embedded, linked = report.previews
    assert loudest_pitch(embedded["sound"]) == files.PITCHES["rain falling"]
    assert linked["sound"] == "../take%20%231.wav"
    assert "embedded up to 0.1 MB" in report.page
    assert "links to 1 other file" in report.text


def test_a_file_that_changed_since_the_check_is_left_out_with_a_note(tmp_path, photo):
    row = image_row("a", {}, photo)
    Image.new("RGB", (9, 9)).save(photo)
    report = Report(tmp_path, [row])
    assert report.previews == []
    assert "1 file that moved or changed" in report.page


def test_the_view_of_an_upload_embeds_no_file_of_the_servers(tmp_path, photo):
    entries = read_saved(results_file(tmp_path / "upload.jsonl", [image_row("a", {}, photo, columns={"set": "x"})]))
    page = comparison_page(entries, "set")
    assert "image/jpeg" not in page
    assert "Photos and clips are not shown here" in page
    assert columns_of(entries) == ["model", "question", "media", "verdict", "set"]


def test_the_first_releases_results_get_their_media_and_keep_their_failed_row(tmp_path):
    for file in (*RELEASED.glob("*_results.jsonl"), EXAMPLES / "cat.jpg"):
        shutil.copy(file, tmp_path)
    sources = sorted(tmp_path.glob("*.jsonl"))
    summary = write_report([*sources, sources[0]], tmp_path / "report.html", "file")
    pictures = next(group for group in summary.figures["groups"] if group["name"].startswith("dentist"))
    assert (counts(pictures["answers"]), pictures["failed"]) == ((1, 0, 2), 1)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.count("data:image/jpeg") == 1
    assert "There is no file called missing.jpg." in page


@pytest.mark.parametrize(
    ("record", "media", "address"),
    [("dentist.json", "coffee.jpg", "data:image/jpeg"), ("hear.json", "launch.mp4", "data:video/mp4")],
)
def test_one_runs_report_carries_its_media_and_is_named_after_it(tmp_path, monkeypatch, record, media, address):
    shutil.copy(EXAMPLES / media, tmp_path)
    monkeypatch.chdir(tmp_path)
    write_report([RELEASED / record])
    assert f'src="{address}' in (tmp_path / f"{media[:-4]}-report.html").read_text("utf-8")
    write_report([RELEASED / record], tmp_path / "small.html", embed_mb=0.001)
    assert f'src="{media}"' in (tmp_path / "small.html").read_text("utf-8")


def test_one_runs_report_says_when_it_has_no_picture(tmp_path):
    write_report([RELEASED / "dentist.json"], tmp_path / "report.html")
    assert "coffee.jpg was not found" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "expected"),
    [("../up/café 1.jpg", "café_1-report.html"), ("??.png", "dentist-report.html"), ("-x.png", "x-report.html")],
)
def test_a_reports_name_is_a_plain_file_name(name, expected):
    assert report_name(image_row("a", {}, name)) == expected


def test_the_results_are_never_written_over(tmp_path, two_models):
    source = results_file(tmp_path / "results.jsonl", two_models)
    with pytest.raises(InputError, match=r"ends in \.html"):
        write_report([source], source)
    assert len(read_saved(source)) == 6


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: json.dumps([json.loads(line) for line in text.splitlines()], indent=1).encode(),
        lambda text: (text + '{"row": 7, "form').encode(),
    ],
    ids=["with a byte-order mark", "by PowerShell", "as an array", "by a batch that still runs"],
)
def test_results_open_alike_however_they_were_saved(tmp_path, two_models, save):
    clean = results_file(tmp_path / "clean.jsonl", two_models)
    (tmp_path / "other.jsonl").write_bytes(save(clean.read_text()))
    assert read_saved(tmp_path / "other.jsonl") == read_saved(clean)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: "media,answer\n", "not a saved record or a file of results"),
        (lambda text: " \n", "holds no record"),
        (lambda text: '{"media": "a.wav"}\n' * 2, "Record 1 of results.jsonl is not a saved record"),
        (lambda text: text.replace("\n", "\n{oops\n", 1), "damaged at line 2"),
        (lambda text: text.replace('"cannot_tell"', '"maybe"'), "Record 2 of results.jsonl is damaged.*verdict"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "is in format 2"),
    ],
)
def test_a_file_that_holds_no_results_is_refused_with_the_cause(tmp_path, two_models, spoil, message):
    source = results_file(tmp_path / "results.jsonl", two_models)
    source.write_text(spoil(source.read_text()))
    with pytest.raises(InputError, match=message):
        read_saved(source)


def test_the_command_writes_the_report_and_prints_its_figures(cli, tmp_path, two_models):
    results_file(tmp_path / "results.jsonl", two_models)
    figures = cli("report", "results.jsonl", "--by", "model", "--out", "report.html", "--json").record
    assert [group["name"] for group in figures["groups"]] == ["wild", "careful"]
    assert "6 answers, by model" in (tmp_path / "report.html").read_text("utf-8")

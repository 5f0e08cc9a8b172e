"""The report's figures, media and files. What it does in a browser is in test_page.py."""

import html
import io
import json
import re
import shutil
import tracemalloc

import numpy as np
import pytest
import soundfile
from PIL import Image
from scipy import stats

from core import InputError
from core.claims import findings
from core.report import columns_of, comparison_page, read_answers, report_name, study_of, write_report
from core.report.reading import at_cuts
from tests.support import files
from tests.support.needs import EXAMPLES, RELEASED
from tests.support.saved import Written, decoded, flagged_rows, image_row, read_saved, results_file, sound_row

FALSE, UNSURE, TRUE = "hallucinated", "cannot_tell", "supported"


def counts(shares):
    return shares["hallucinated"]["count"], shares["undecided"]["count"], shares["total"]


def visible(page):
    return re.sub(r"<(style|script).*?</\1>|<.*?>", " ", page, flags=re.DOTALL)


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
    report = Written(tmp_path, two_models)
    wild, careful = report.groups.values()
    assert (wild["name"], counts(wild["claims"]), counts(wild["answers"])) == ("wild", (3, 1, 6), (2, 0, 3))
    assert (counts(careful["claims"]), counts(careful["answers"])) == ((0, 1, 2), (0, 1, 3))
    assert list(wild["invented"].items()) == [("dog barking", 2), ("cat meowing", 1)]
    assert report.cautions == []


def test_a_few_rows_get_counts_and_no_statistics(tmp_path, two_models):
    report = Written(tmp_path, two_models)
    assert "wild: 3 of 6 claims, 2 of 3 answers" in report.text
    assert "%" not in report.text + report.page.partition("<main>")[2].partition('id="changes"')[0]
    assert "<svg" not in report.page
    assert report.figures["differences"] == []


def test_without_an_audit_a_rate_is_only_what_the_checker_flags(tmp_path, two_models):
    report = Written(tmp_path, two_models * 4)
    assert report.text.startswith("Called hallucinated by the checker, with 95% intervals:\n  wild: 50% of 24 claims")
    assert ">Called hallucinated</th>" in report.page
    assert "corrected" not in report.groups["wild"]["answers"]


def test_models_are_compared_on_the_files_that_they_share(tmp_path):
    rows = flagged_rows("a", [1] * 10 + [0] * 20) + flagged_rows("b", [1] * 4 + [0] * 16, first=10)
    (gap,) = Written(tmp_path, rows).figures["differences"]
    assert (gap["groups"], gap["shared_files"], gap["flagged"]["value"]) == (["a", "b"], 20, -0.2)


def test_models_that_share_no_file_are_compared_on_all_and_it_is_said(tmp_path):
    report = Written(tmp_path, flagged_rows("a", [1, 0] * 5) + flagged_rows("b", [0] * 10, first=10))
    assert "a minus b, on different files: by the checker +50.0" in report.text


def test_each_model_stands_beside_peoples_captions_of_its_own_files(tmp_path):
    rows = flagged_rows("a", [0] * 10) + flagged_rows("b", [0] * 10, first=10)
    groups = Written(tmp_path, rows + flagged_rows("people", [1] * 5 + [0] * 15)).groups
    assert [groups[name]["people"]["value"] for name in "ab"] == [0.5, 0]
    assert "people" not in groups["people"]


def test_other_cuts_move_the_verdicts_about_an_image(tmp_path):
    objects = {"cat": {"verdict": "refuted", "chance": 0.1}, "cup": {"verdict": "supported", "chance": 0.7}}
    rows = [image_row("a", objects | {"fork": "supported"})]
    lenient = Written(tmp_path, rows, cuts=(0.05, 0.6)).groups["a"]
    strict = Written(tmp_path, rows, cuts=(0.8, 0.9)).groups["a"]
    assert (counts(lenient["claims"]), counts(lenient["answers"])) == ((0, 1, 3), (0, 1, 1))
    assert (counts(strict["claims"]), counts(strict["answers"])) == ((2, 0, 3), (1, 0, 1))


@pytest.mark.parametrize(
    "finding",
    [{"unchecked": True}, {"unchecked": True, "chance": 0.9}, {"chance": 0.9, "hedged": True}],
    ids=["not checked", "not checked, with a chance", "a guess"],
)
def test_other_cuts_support_no_answer_that_has_an_unchecked_claim(tmp_path, finding):
    (answer,) = read_answers([image_row("a", {"cup": {"verdict": "unsure", "chance": 0.7}, "cat": "unsure"})])
    (other,) = answer.record["sentences"][1]["claims"]
    other |= finding
    other["claim"]["hedged"] = finding.get("hedged", False)
    answer.record["sentences"][1]["verdict"] = TRUE
    record = at_cuts(answer.record, (0.1, 0.6))
    assert [one["verdict"] for one in findings(record["sentences"])] == [TRUE, UNSURE]
    assert record["verdict"] == UNSURE


def test_results_that_are_given_twice_count_once(tmp_path, two_models):
    once = Written(tmp_path, two_models)
    copy = shutil.copy(once.source, tmp_path / "copy.jsonl")
    joined = tmp_path / "joined.jsonl"
    joined.write_text(once.source.read_text() * 2)
    start = results_file(tmp_path / "start.jsonl", two_models[:4])
    for saved in ([once.source, copy], [joined], [start, once.source], read_saved(copy) * 2):
        figures = write_report(saved, tmp_path / "twice.html").figures
        assert figures["groups"] == once.figures["groups"]
        assert "given more than once" in figures["cautions"][0]


def test_two_files_whose_answers_partly_agree_both_count_in_full(tmp_path):
    first = flagged_rows("user", [0, 0, 1])
    second = [*first[:2], sound_row("user", {"cat meowing": TRUE}, "2.wav")]
    sources = [results_file(tmp_path / f"{name}.jsonl", rows) for name, rows in {"a": first, "b": second}.items()]
    figures = write_report(sources, tmp_path / "report.html", "file").figures
    assert ([group["rows"] for group in figures["groups"]], figures["cautions"]) == ([3, 3], [])
    together = write_report(sources, tmp_path / "report.html").figures
    assert together["cautions"] == ["The files have 2 answers in common, and each is counted every time."]


def test_two_runs_files_of_one_name_stay_apart(tmp_path):
    sources = []
    for step, flags in {"1000": [1, 1], "2000": [0, 1]}.items():
        (tmp_path / step).mkdir()
        sources.append(results_file(tmp_path / step / "results.jsonl", flagged_rows("user", flags, answer=step)))
    (change,) = write_report(sources, tmp_path / "report.html", "file").figures["changes"]
    assert change == {"groups": ["1000/results.jsonl", "2000/results.jsonl"], "fixed": 1, "broken": 0, "unchanged": 1}


def test_results_that_stop_half_way_carry_a_caution(tmp_path):
    rows = flagged_rows("a", [0] * 8, rows=8)
    assert Written(tmp_path, rows).cautions == []
    (caution,) = Written(tmp_path, rows[:4]).cautions
    assert caution.startswith("results.jsonl has only 4 of its batch’s 8 rows")


def test_results_that_end_in_the_middle_of_a_row_carry_a_caution(tmp_path):
    source = results_file(tmp_path / "results.jsonl", flagged_rows("a", [0] * 3))
    whole = source.read_text()
    for content, cautions in {whole[:-30].encode(): 1, whole.encode("utf-16"): 0}.items():
        source.write_bytes(content)
        assert len(write_report(source, tmp_path / "report.html").figures["cautions"]) == cautions


def test_a_batch_in_which_some_rows_needed_a_second_listener_carries_no_caution(tmp_path):
    record = json.loads((RELEASED / "0.3.0" / "hear.json").read_text()) | {"row": 1}
    panels = [record["panel"] | {"listeners": listeners} for listeners in (["yamnet"], ["yamnet", "whisper"])]
    assert Written(tmp_path, [record | {"panel": panel} for panel in panels]).cautions == []


def test_the_csv_of_answers_has_each_ones_score_and_one_of_the_four_words(tmp_path, two_models):
    two_models[3]["sentences"][0]["claims"][0]["chance"] = 0.2
    two_models[3]["columns"]["margin"] = "-0.164"
    two_models[5]["sentences"][0]["claims"][0] |= {"verdict": UNSURE, "unchecked": True}
    two_models[5]["verdict"] = UNSURE
    report = Written(tmp_path, two_models)
    words = ["supported", "in doubt", "not checked", "hallucinated", "hallucinated", "not checked"]
    assert [row["verdict"] for row in report.answers] == words
    assert [row["score"] for row in report.answers] == ["1.0", "0.5", "", "0.2", "0.0", ""]
    expected = {"row": "4", "share_checked": "1.0", "length": "8", "claims_hallucinated": "1", "margin": "-0.164"}
    assert report.answers[3].items() >= expected.items()
    assert report.groups["wild"].items() >= {"mean_score": 0.1, "mean_share_checked": 0.6667, "mean_length": 8}.items()
    assert re.findall(r'class="badge \w+">(.*?)<', report.page)[0] == "Hallucinated"
    assert not re.search("flagged|undecided|no fault|not confirmed", visible(report.page) + report.text, re.IGNORECASE)


def test_an_answers_length_leaves_out_its_thinking_and_counts_chinese_characters():
    thinking = {
        "answer": "<think>Let me see.</think>A dog - barking.",
        "asides": [{"kind": "thinking", "span": [0, 26]}],
    }
    answers = read_answers([sound_row("a", {}, **thinking), sound_row("a", {}, answer="有一只狗。")])
    assert [answer.measures["length"] for answer in answers] == [3, 4]


@pytest.mark.parametrize("clips", [2, 12])
def test_a_faultless_probe_is_never_called_certain(tmp_path, clips):
    truths = {"both": True, "picture": False, "neither": False, "sound": True}
    questions = [
        {"question": "A dog?", "about": "dog", "condition": name, "truth": truth, "reply": "", "said": truth}
        for name, truth in truths.items()
    ]
    probe = {"format": 1, "kind": "probe", "medium": "clip", "answered_by": "a", "model_labelled": False}
    rows = [probe | {"input": {"name": "", "sha256": str(clip)}, "questions": questions} for clip in range(clips)]
    report = write_report(results_file(tmp_path / "probes.jsonl", rows), tmp_path / "report.html")
    shown = report.text + visible(report.path.read_text("utf-8"))
    assert "100% to 100%" not in shown
    assert report.figures["groups"][0]["f1"] == {"value": 1, "low": None, "high": None}
    assert ("%" not in shown) == ("right on 8 of 8 questions about 2 clips" in shown) == (clips == 2)


def test_a_server_can_give_every_rows_media_an_address(tmp_path):
    study = study_of(read_answers([*flagged_rows("a", [0] * 60), image_row("a", {})]))
    page = comparison_page(study, address=lambda answer: f"/media/{answer.media}")
    previews = json.loads(re.search(r'id="previews".*?>(.*?)</script>', page)[1])
    assert [preview.get("sound") for preview in previews[:60]] == [f"/media/{clip}.wav" for clip in range(60)]
    assert previews[60]["picture"] == "/media/photo.png"


def test_records_are_not_all_held_whole(tmp_path):
    evidence = json.loads((RELEASED / "hear.json").read_text())["listeners"]
    source = results_file(tmp_path / "results.jsonl", flagged_rows("a", [1] * 60, listeners=evidence))
    read_answers([source])  # imports and caches are no part of it
    peaks = []
    for read in (read_saved, read_answers):
        tracemalloc.start()
        assert len(read(source)) == 60
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] / 3


def test_records_in_memory_give_a_report_that_a_notebook_shows(tmp_path, monkeypatch, two_models):
    monkeypatch.chdir(tmp_path)
    report = write_report(iter(two_models))
    assert [group["name"] for group in report.figures["groups"]] == ["wild", "careful"]
    assert html.escape((tmp_path / "report.html").read_text("utf-8")) in report._repr_html_()


def test_a_model_with_no_fault_in_three_answers_is_not_called_faultless(tmp_path, two_models):
    interval = Written(tmp_path, two_models).groups["careful"]["answers"]["hallucinated"]
    assert interval["high"] == pytest.approx(stats.binomtest(0, 3).proportion_ci(method="wilson").high, abs=1e-4)


def test_the_charts_bars_are_as_long_as_their_shares(tmp_path, two_models):
    bars = Written(tmp_path, two_models * 4).chart.iterfind(".//{*}rect[@class='hallucinated']")
    wild_answers, _, wild_claims, careful_claims, *_ = (float(bar.get("width")) for bar in bars)
    assert careful_claims == 0
    assert wild_claims / wild_answers == pytest.approx((3 / 6) / (2 / 3), abs=0.01)


def test_rows_come_worst_first_and_failed_ones_last_and_in_no_figure(tmp_path, two_models):
    failed = {"format": 1, "kind": "hear", "error": "No such clip.", "bad_input": True}
    failed |= {"inputs": {"answer": "A dog."}, "columns": {"model": "wild"}}
    report = Written(tmp_path, [failed, *two_models])
    assert re.findall(r">row (\d)<", report.page) == ["6", "5", "3", "2", "7", "4", "1"]
    assert (report.groups["wild"]["failed"], report.groups["wild"]["answers"]["total"]) == (1, 3)
    assert "No such clip." in report.page
    assert report.cautions == ["1 of 7 rows could not be checked. They are in no figure, and come last."]


def test_any_column_makes_groups_however_its_name_is_typed(tmp_path, two_models):
    report = Written(tmp_path, two_models, by="Room size")
    assert {name: group["rows"] for name, group in report.groups.items()} == {"small": 2, "large": 1, "(blank)": 3}
    assert "did not all answer about the same files" in report.cautions[0]


def test_an_unknown_column_is_refused_with_the_choices(tmp_path, two_models):
    with pytest.raises(InputError, match=r"no column called size\..*model.*room_size"):
        Written(tmp_path, two_models, by="size")
    assert not (tmp_path / "out").exists()


def test_answers_that_different_listeners_judged_carry_a_caution(tmp_path):
    rows = [sound_row("a", {"dog barking": TRUE}), sound_row("b", {"dog barking": TRUE}, listener="ms-clap")]
    assert "not all checked alike" in Written(tmp_path, rows).cautions[0]


def test_models_with_one_short_name_stay_apart(tmp_path):
    authors = ["hf:lab/llava", "hf:other/llava", "hf:lab/qwen"]
    assert list(Written(tmp_path, [sound_row(name, {}) for name in authors]).groups) == [*authors[:2], "qwen"]


def test_images_are_counted_as_they_are_marked_and_apart_from_sounds(tmp_path):
    objects = {"cat": "refuted", "cup": "supported", "fork": "unsure", "dog": {"verdict": "refuted", "strong": False}}
    picture = image_row("omni", objects)
    picture["rounds"].append(image_row("omni", {"ghost": "refuted"})["rounds"][0])  # of a revision
    groups = Written(tmp_path, [picture, sound_row("omni", {"dog barking": TRUE})]).groups
    assert counts(groups["omni (images)"]["claims"]) == (1, 2, 4)
    assert counts(groups["omni (images)"]["answers"]) == (1, 0, 1)
    assert groups["omni (images)"]["invented"] == {"cat": 1}
    assert counts(groups["omni (clips)"]["claims"]) == (0, 0, 1)


def test_an_answer_that_reasoning_could_not_settle_is_undecided():
    study = study_of(read_answers(RELEASED / "reasoning.json"))
    assert study.groups[0].rates["answers_undecided"].count == 1
    assert re.findall(r'data-verdict="(\w+)"', comparison_page(study)) == ["unchecked"]


def test_the_csv_has_a_line_for_each_claim_with_the_users_columns(tmp_path, two_models):
    two_models[3]["columns"]["verdict"] = "mine"
    report = Written(tmp_path, two_models)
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
    (line,) = Written(tmp_path, [row]).claims
    assert (line["subject"], line["chance_true"]) == ("dog barking (denied)", "0.1")


def test_text_is_no_formula_in_the_csv_and_no_markup_in_the_chart(tmp_path):
    name = "=1+1</text><b>&\x07"
    report = Written(
        tmp_path, [sound_row(name, {"@dog barking": FALSE}, columns={"+sum": "-2+3", "odd": "\ud83d"})] * 10
    )
    line = report.claims[0]
    assert b"\x07" not in report.sheet
    assert (line["model"], line["claim"], line["'+sum"]) == (r"'=1+1</text><b>&\x07", "'@dog barking", "'-2+3")
    assert "=1+1</text><b>& n = 10" in ["".join(text.itertext()) for text in report.chart.iterfind(".//{*}text")]


def test_a_clip_is_embedded_once_however_many_rows_name_it(tmp_path):
    clip = files.wav(tmp_path / "dog.wav", files.tone("dog barking", 3))
    (preview,) = Written(tmp_path, [sound_row(name, {}, clip) for name in "abc"]).previews
    assert loudest_pitch(preview["sound"]) == files.PITCHES["dog barking"]


def test_a_swapped_soundtrack_is_what_plays_beside_the_videos_still(tmp_path, barking):
    violin = files.wav(tmp_path / "violin.wav", files.tone("violin playing", 3))
    swapped = sound_row("a", {}, barking, soundtrack=image_row("a", {}, violin)["input"])
    first, second = Written(tmp_path, [swapped, sound_row("a", {}, barking)]).previews
    assert loudest_pitch(first["sound"]) == files.PITCHES["violin playing"]
    assert loudest_pitch(second["sound"]) == files.PITCHES["dog barking"]
    assert Image.open(io.BytesIO(decoded(first["picture"]))).size == (96, 64)


def test_past_the_limit_the_better_rows_media_are_linked(tmp_path):
    good = files.wav(tmp_path / "take #1.wav", files.tone("dog barking", 10))
    bad = files.wav(tmp_path / "take #2.wav", files.tone("rain falling", 10))
    rows = [sound_row("a", {"dog barking": TRUE}, good), sound_row("a", {"dog barking": FALSE}, bad)]
    report = Written(tmp_path, rows, embed_mb=0.1)
    embedded, linked = report.previews
    assert loudest_pitch(embedded["sound"]) == files.PITCHES["rain falling"]
    assert linked["sound"] == "../take%20%231.wav"
    assert "embedded up to 0.1 MB" in report.page
    assert "links to 1 other file" in report.text


def test_a_file_that_changed_since_the_check_is_left_out_with_a_note(tmp_path, photo):
    row = image_row("a", {}, photo)
    Image.new("RGB", (9, 9)).save(photo)
    report = Written(tmp_path, [row])
    assert report.previews == []
    assert "1 file that moved or changed" in report.page


def test_the_view_of_an_upload_embeds_no_file_of_the_servers(tmp_path, photo):
    entries = read_answers(results_file(tmp_path / "upload.jsonl", [image_row("a", {}, photo, columns={"set": "x"})]))
    page = comparison_page(study_of(entries, "set"))
    assert "image/jpeg" not in page
    assert "Photos and clips are not shown" in page
    assert columns_of(entries) == ["model", "question", "media", "verdict", "file", "category", "set"]


def test_the_view_of_an_upload_embeds_only_files_that_came_with_it(tmp_path, photo):
    answers = read_answers(results_file(tmp_path / "upload.jsonl", [image_row("a", {}, photo)]))
    upload = tmp_path / "upload"
    (upload / "photos").mkdir(parents=True)
    assert "image/jpeg" not in comparison_page(study_of(answers), within=upload)
    shutil.copy(photo, upload / "photos")
    assert "image/jpeg" in comparison_page(study_of(answers), within=upload)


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


def test_a_users_file_with_the_name_of_the_csv_of_answers_is_never_written_over(tmp_path, two_models):
    (tmp_path / "llava-answers.csv").write_text("media,answer\n")
    with pytest.raises(InputError, match=r"would write over llava-answers\.csv"):
        write_report(two_models, tmp_path / "llava.html")
    assert (tmp_path / "llava-answers.csv").read_text() == "media,answer\n"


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

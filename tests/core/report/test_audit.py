"""An audit, from the sample that is drawn to the corrected report."""

import csv
import io
import random

import pytest

from core import InputError
from core.report import comparison_page, read_answers, study_of
from core.report.audit import Audit, holds_labels, read_sheet, sheet_csv, write_sheet
from core.rows import read_rows
from tests.support import files
from tests.support.saved import Written, flagged_rows, image_row, results_file, sound_row


def is_false(model, clip):
    """The truth: half of one model's answers, and a tenth of the other's."""
    return clip % 2 == 0 if model == "wild" else clip % 10 == 0


def rows_of(clips=200):
    """The checker misses a fifth of false answers, and flags a seventh of true ones."""
    rows = []
    for model in ("wild", "careful"):
        flags = [clip % 25 >= 5 if is_false(model, clip) else clip % 7 == 0 for clip in range(clips)]
        rows += flagged_rows(model, flags, question="What’s there?")
    return rows


def table(file):
    return list(csv.DictReader(io.StringIO(file.read_text("utf-8-sig"))))


def saved(rows, separator=",", encoding="utf-8"):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=separator)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode(encoding)


def label(file, most=None):
    rows = table(file)
    for row in rows[:most]:
        row["hallucinated"] = "yes" if is_false(row["model"], int(row["media"].removesuffix(".wav"))) else "no"
    file.write_bytes(saved(rows))


def draw(answers, size, seed=0):
    return Audit({}, size, seed).sample(answers)


def corrected(report, model="wild"):
    return report.groups[model]["answers"]["corrected"]


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    return read_answers(results_file(tmp_path_factory.mktemp("audit") / "results.jsonl", rows_of()))


@pytest.fixture
def sample(tmp_path, answers):
    write_sheet(answers, tmp_path / "sample.csv", size=60)
    return tmp_path / "sample.csv"


def test_a_sample_has_empty_labels_and_no_verdict_of_ours(sample):
    rows = table(sample)
    assert list(rows[0]) == "row model media question answer hallucinated id drawn_from label_format".split()
    assert [row["model"] for row in rows] == ["careful", "wild"] * 60
    assert {row["hallucinated"] for row in rows} == {""}
    assert all(int(row["row"]) % 200 == (int(row["media"][:-4]) + 1) % 200 for row in rows)


def test_a_seed_fixes_the_sample_and_a_greater_size_only_adds_to_it(answers):
    assert draw(answers, 50)[:20] == draw(answers, 10)
    assert draw(answers, 10, seed=1) != draw(answers, 10)
    assert len(draw(answers, 1000)) == 400


def test_models_get_the_same_files(answers):
    drawn = draw(answers, 30)
    assert [answer.media for answer in drawn[::2]] == [answer.media for answer in drawn[1::2]]


def test_every_answer_is_as_likely_to_be_drawn_though_some_share_a_file():
    answers = read_answers(
        [sound_row("a", {}, "crowded.wav", row=row) for row in range(5)] + flagged_rows("a", [0] * 5)
    )
    drawn = [answer for seed in range(1000) for answer in draw(answers, 2, seed)]
    assert [drawn.count(answer) for answer in answers] == pytest.approx([200] * 10, abs=45)


def test_labels_correct_each_rate_and_their_difference(tmp_path, sample):
    label(sample)
    report = Written(tmp_path, rows_of(), audit=sample)
    careful = report.groups["careful"]
    assert careful["answers"]["hallucinated"]["low"] > 0.1
    for model, truth in {"wild": 0.5, "careful": 0.1}.items():
        assert report.groups[model]["answers"]["corrected"]["low"] < truth
        assert report.groups[model]["answers"]["corrected"]["high"] > truth
    (gap,) = report.figures["differences"]
    assert 0 < gap["corrected"]["low"] < 0.4 < gap["corrected"]["high"]

    clips = [int(row["media"][:-4]) for row in table(sample) if row["model"] == "careful"]
    missed = sum(clip % 10 == 0 and clip % 25 < 5 for clip in clips)
    alarms = sum(clip % 10 != 0 and clip % 7 == 0 for clip in clips)
    expected = {"labels": 60, "agreed": 60 - missed - alarms, "missed": missed, "false_alarms": alarms}
    assert careful["audit"].items() >= expected.items()
    assert f"agreed with {expected['agreed']} of 60 labels" in report.text

    hits = sum(clip % 10 == 0 for clip in clips) - missed
    assert careful["audit"]["precision"]["value"] == pytest.approx(hits / (hits + alarms), abs=1e-4)
    assert careful["audit"]["recall"]["value"] == pytest.approx(hits / (hits + missed), abs=1e-4)
    assert f"recall {hits} of {hits + missed}" in report.text


def test_too_few_labels_give_no_corrected_rate_and_it_is_said(tmp_path, sample):
    label(sample, most=19)
    report = Written(tmp_path, rows_of(), audit=sample)
    assert report.groups["wild"]["answers"]["corrected"] == {"value": None, "low": None, "high": None}
    assert report.cautions == ["wild has 9 labels, too few for a corrected rate, which needs 10."]
    assert report.figures["label_next"]["wild"] == [int(row["row"]) for row in table(sample)[19::2]]
    assert "more labels would halve the interval" in report.text


def test_a_group_of_two_models_weighs_each_by_its_answers_and_not_by_its_labels(tmp_path):
    rows = flagged_rows("many", [0] * 90) + flagged_rows("few", [0] * 10, first=90)
    file = tmp_path / "sample.csv"
    write_sheet(read_answers(rows), file, size=10)
    file.write_bytes(saved([row | {"hallucinated": row["model"] == "few"} for row in table(file)]))
    (group,) = Written(tmp_path, rows, by="question", audit=file).groups.values()
    assert group["answers"]["corrected"]["value"] == 0.1


def retyped(rows):
    words = {"yes": ["Yes", "YES ", "TRUE", "1", "y"], "no": ["No", " no.", "FALSE", "0", "N"], "": [" "]}
    return [row | {"hallucinated": random.Random(row["id"]).choice(words[row["hallucinated"]])} for row in rows]


@pytest.mark.parametrize(
    "save",
    [
        lambda rows: saved(sorted(retyped(rows), key=lambda row: row["hallucinated"])),
        lambda rows: saved([row for row in rows if row["hallucinated"]] + [dict.fromkeys(rows[0], "")] * 3),
        lambda rows: b"My audit;;\r\n" + saved(rows, ";", "cp1252"),
        lambda rows: saved(rows, "\t", "utf-16"),
        lambda rows: saved([row | {"answer": "2-Jan", "drawn_from": "200.0", "label_format": 1.0} for row in rows]),
        lambda rows: saved([{"Note": "x"} | {name.title(): cell for name, cell in row.items()} for row in rows * 2]),
    ],
    ids=[
        "sorted and retyped",
        "blank rows",
        "by Excel in Europe",
        "as Unicode text",
        "reformatted",
        "with notes, twice",
    ],
)
def test_a_file_that_a_spreadsheet_saved_again_gives_the_same_labels(sample, answers, save):
    label(sample, most=50)
    clean = read_sheet(sample, answers).labels
    sample.write_bytes(save(table(sample)))
    assert read_sheet(sample, answers).labels == clean
    assert len(clean) == 50


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: [rows[0] | {"hallucinated": "maybe"}], "Row 1 of sample.csv .* 'maybe'"),
        (lambda rows: [rows[0] | {"hallucinated": word} for word in ("yes", "no")], "Row 2 .* the other label"),
        (lambda rows: [rows[0] | {"hallucinated": "yes", "id": ""}], "its id is empty"),
        (lambda rows: [rows[0] | {"label_format": 2}], "is in format 2"),
    ],
)
def test_a_label_that_cannot_be_read_is_refused_with_its_row(sample, answers, spoil, message):
    sample.write_bytes(saved(spoil(table(sample))))
    with pytest.raises(InputError, match=message):
        read_sheet(sample, answers)


def test_an_audit_of_other_results_is_refused_by_name(tmp_path, sample):
    others = [row | {"answer": "Another answer."} for row in rows_of(20)]
    with pytest.raises(InputError, match=r"sample\.csv is an audit of other results than results\.jsonl"):
        Written(tmp_path, others, audit=sample)
    assert not (tmp_path / "out").exists()


def test_labels_outlast_a_new_check_of_the_same_answers_in_another_order(sample, answers):
    label(sample)
    again = read_answers([row | {"verdict": "supported", "sentences": []} for row in reversed(rows_of())])
    assert read_sheet(sample, again).labels == read_sheet(sample, answers).labels


def test_results_that_grew_give_no_rate_until_the_rows_that_are_named_have_labels(tmp_path):
    false, true = flagged_rows("wild", [1] * 300), flagged_rows("wild", [0] * 300, first=300)
    sheet = tmp_path / "sample.csv"

    def label_all():
        sheet.write_bytes(saved([row | {"hallucinated": int(row["row"]) <= 300} for row in table(sheet)]))

    write_sheet(read_answers(results_file(tmp_path / "first.jsonl", false)), sheet, size=50)
    label_all()
    stale = Written(tmp_path, false + true, audit=sheet)
    assert corrected(stale)["value"] is None
    assert f"with --out {sheet}" in stale.text

    write_sheet(read_answers(stale.source), sheet, size=50)
    blanks = [int(row["row"]) for row in table(sheet) if not row["hallucinated"]]
    assert len(table(sheet)) - len(blanks) == 50
    redrawn = Written(tmp_path, false + true, audit=sheet, paper_dir=tmp_path)
    assert (corrected(redrawn)["value"], redrawn.figures["label_next"]) == (None, {"wild": blanks})
    assert f"Label next, for wild: rows {blanks[0]}, {blanks[1]}," in redrawn.text
    assert "random sample" not in (tmp_path / "method.txt").read_text()

    label_all()
    assert corrected(Written(tmp_path, false + true, audit=sheet))["value"] == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    "skip",
    [
        lambda rows: [row | {"hallucinated": ""} if row is rows[41] else row for row in rows],
        lambda rows: rows[:41] + rows[42:],
        lambda rows: sorted(rows[:41] + rows[42:], key=lambda row: row["media"]),
        lambda rows: [row | {"drawn_from": 200} for row in rows[:41] + rows[42:]],
    ],
    ids=["left blank", "deleted", "deleted and sorted", "deleted from a sheet that names no seed"],
)
def test_a_skipped_row_leaves_only_its_own_model_with_no_rate(tmp_path, sample, skip):
    label(sample)
    rows = table(sample)
    sample.write_bytes(saved(skip(rows)))
    report = Written(tmp_path, rows_of(), audit=sample)
    assert (corrected(report)["value"], report.groups["careful"]["audit"]["labels"]) == (None, 60)
    assert report.figures["label_next"] == {"careful": [], "wild": [int(rows[41]["row"])]}
    assert "not a random sample" in report.cautions[0]
    assert f"Label next, for wild: row {rows[41]['row']}." in report.page


def test_the_top_of_a_sheet_that_was_sorted_first_is_no_sample(tmp_path, sample):
    sample.write_bytes(saved(sorted(table(sample), key=lambda row: row["answer"] + row["media"])))
    label(sample, most=60)
    assert corrected(Written(tmp_path, rows_of(), audit=sample))["value"] is None


@pytest.mark.parametrize(("size", "labels"), [(60, 120), (60, 50), (200, 50)])
@pytest.mark.parametrize("seed", [0, 2024])
def test_a_sheet_that_names_no_seed_opens_as_it_was_drawn(tmp_path, answers, seed, size, labels):
    sheet = tmp_path / "sample.csv"
    write_sheet(answers, sheet, size, seed)
    label(sheet, most=labels)
    named = read_sheet(sheet, answers)
    sheet.write_bytes(saved([row | {"drawn_from": 200} for row in table(sheet)]))
    assert read_sheet(sheet, answers) == named
    assert (len(named.labels), named.size, named.seed) == (labels, size, seed)


def test_an_audit_of_two_models_serves_the_results_of_one(tmp_path, sample):
    label(sample)
    both = corrected(Written(tmp_path, rows_of(), audit=sample))
    assert corrected(Written(tmp_path, rows_of()[:200], audit=sample)) == both


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("redraw", [{"size": 5}, {"size": 80}, {"seed": 3}])
def test_a_new_draw_keeps_every_cell_that_was_typed(sample, separator, redraw):
    def lines():
        return list(csv.reader(io.StringIO(sample.read_text("utf-8-sig")), delimiter=separator))

    header, *rows = csv.reader(io.StringIO(sample.read_text("utf-8-sig")))
    typed = [["Ann’s audit"], [*header, "Rater A", "", "Rater B"]]
    for number, row in enumerate(rows):
        row[header.index("hallucinated")] = "Y" if number < 30 else ""
        row[header.index("answer")] += " (sic)"
        typed.append([*row, "yes", f"-note {number}", "=1+1", "past the header"])
    typed += [[*typed[5][:-1], "the same row again"], ["ask Bo about row 7"]]
    with sample.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, delimiter=separator).writerows(typed)

    def cells(grid):
        return {
            tuple(cell for cell in line if cell and "seed" not in cell and cell != "an earlier draw") for line in grid
        }

    audit = write_sheet(read_answers(rows_of(260)), sample, **{"size": 60} | redraw)
    assert cells(typed) <= cells(lines())
    assert (len(audit.labels), audit.size) == (30, max(60, redraw.get("size", 0)))
    ids = list(dict.fromkeys(line[header.index("id")] for line in lines()[2:]))
    assert ids[: 2 * audit.size] == [answer.id for answer in audit.sample(read_answers(rows_of(260)))]
    assert read_sheet(sample, read_answers(rows_of(260))) == audit


def test_a_sheet_that_was_drawn_again_and_sorted_has_only_its_last_draw(sample, answers):
    audit = write_sheet(answers, sample, size=70, seed=4)
    sample.write_bytes(saved(table(sample)[::-1]))
    assert read_sheet(sample, answers) == audit


def test_a_sheet_whose_cells_cannot_be_kept_is_left_as_it_is(sample, answers):
    content = saved([row | {"note": "déjà vu"} for row in table(sample)], ";", "cp1252")
    sample.write_bytes(content)
    with pytest.raises(InputError, match="not UTF-8"):
        write_sheet(answers, sample)
    assert sample.read_bytes() == content


def test_the_command_keeps_a_sheets_seed_and_says_which_rows_come_next(cli, tmp_path):
    results_file(tmp_path / "results.jsonl", rows_of(30))
    cli("audit", "results.jsonl", "--out", "sample.csv", "--size", "12", "--seed", "5")
    label(tmp_path / "sample.csv")
    text = cli("audit", "results.jsonl", "--out", "sample.csv", "--size", "13").out
    assert "keeps your 24 labels" in text
    assert f"Label next, for wild: row {table(tmp_path / 'sample.csv')[25]['row']}." in text


def test_a_downloaded_sheet_opens_again_with_labels_from_outside_its_sample(tmp_path, answers):
    audit = Audit({answer.id: True for answer in draw(answers, 20, seed=9)}, size=15, seed=9)
    (tmp_path / "audit.csv").write_text(sheet_csv(audit, answers), "utf-8")
    assert holds_labels(tmp_path / "audit.csv")
    assert not holds_labels(files.table(tmp_path / "rows.csv", ["id", "hallucinated"], ["1", "yes"]))
    assert read_sheet(tmp_path / "audit.csv", answers) == audit


def test_a_file_that_is_no_audit_is_never_written_over(tmp_path, answers):
    (tmp_path / "rows.csv").write_text("media,answer\na.wav,A dog.\n")
    with pytest.raises(InputError, match=r"rows\.csv"):
        write_sheet(answers, tmp_path / "rows.csv")
    assert (tmp_path / "rows.csv").read_text() == "media,answer\na.wav,A dog.\n"


def test_paths_lead_from_the_sample_to_its_media(tmp_path, photo):
    clip = files.wav(tmp_path / "dog.wav", files.tone("dog barking", 1))
    answers = read_answers([sound_row("a", {}, clip), image_row("b", {}, photo)])
    write_sheet(answers, tmp_path / "elsewhere" / "sample.csv")
    heard, seen = read_rows(tmp_path / "elsewhere" / "sample.csv", "id")
    assert (heard.path("media").resolve(), seen.path("image").resolve()) == (clip, photo)


def test_the_page_gets_the_corrected_report_from_labels_alone(answers):
    labels = {answer.id: answer.is_flagged for answer in draw(answers, 10)}
    assert "corrected by the audit" in comparison_page(study_of(answers, audit=Audit(labels)))
    assert "corrected by the audit" not in comparison_page(study_of(answers))
    skipping = {answer.id: True for answer in draw(answers, 30)[2:]}
    assert "corrected by the audit" not in comparison_page(study_of(answers, audit=Audit(skipping)))

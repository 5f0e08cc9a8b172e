"""An audit, from the sample that is drawn to the corrected report."""

import csv
import io
import random

import pytest

from core import InputError
from core.report import comparison_page, read_answers
from core.report.audit import draw, read_sample, write_sample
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


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    return read_answers(results_file(tmp_path_factory.mktemp("audit") / "results.jsonl", rows_of()))


@pytest.fixture
def sample(tmp_path, answers):
    write_sample(answers, tmp_path / "sample.csv", size=60)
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
    answers = read_answers([sound_row("a", {}, "crowded.wav")] * 5 + flagged_rows("a", [0] * 5))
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


def test_too_few_labels_give_no_corrected_rate_and_it_is_said(tmp_path, sample):
    label(sample, most=19)
    report = Written(tmp_path, rows_of(), audit=sample)
    assert report.groups["wild"]["answers"]["corrected"] == {"value": None, "low": None, "high": None}
    assert report.cautions == ["wild has 9 labels, too few for a corrected rate, which needs 10."]
    assert "more labels would halve the interval" in report.text


def test_a_group_of_two_models_weighs_each_by_its_answers_and_not_by_its_labels(tmp_path):
    rows = flagged_rows("many", [0] * 90) + flagged_rows("few", [0] * 10, first=90)
    file = tmp_path / "sample.csv"
    write_sample(read_answers(rows), file, size=10)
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
    _, clean = read_sample(sample, answers)
    sample.write_bytes(save(table(sample)))
    assert read_sample(sample, answers)[1] == clean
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
        read_sample(sample, answers)


def test_an_audit_of_other_results_is_refused_by_name(tmp_path, sample):
    others = [row | {"answer": "Another answer."} for row in rows_of(20)]
    with pytest.raises(InputError, match=r"sample\.csv is an audit of other results than results\.jsonl"):
        Written(tmp_path, others, audit=sample)
    assert not (tmp_path / "out").exists()


def test_labels_outlast_a_new_check_of_the_same_answers_in_another_order(sample, answers):
    label(sample)
    again = read_answers([row | {"verdict": "supported", "sentences": []} for row in reversed(rows_of())])
    assert read_sample(sample, again)[1] == read_sample(sample, answers)[1]


def test_results_that_grew_need_a_new_draw_which_keeps_labels_and_notes(sample):
    label(sample)
    sample.write_bytes(saved([row | {"note": f"on {row['id']}"} for row in table(sample)]))
    before = sample.read_bytes()
    grown = read_answers(rows_of(220))
    with pytest.raises(InputError, match="drawn from 200 answers of careful, and these results have 220"):
        read_sample(sample, grown)
    with pytest.raises(InputError, match="labels outside this sample"):
        write_sample(grown, sample, size=60)
    assert sample.read_bytes() == before
    write_sample(grown, sample, size=80)
    assert len(read_sample(sample, grown)[1]) == 120
    assert sum(row["note"] == f"on {row['id']}" for row in table(sample)) == 120


def test_a_file_that_is_no_audit_is_never_written_over(tmp_path, answers):
    (tmp_path / "rows.csv").write_text("media,answer\na.wav,A dog.\n")
    with pytest.raises(InputError, match=r"rows\.csv"):
        write_sample(answers, tmp_path / "rows.csv")
    assert (tmp_path / "rows.csv").read_text() == "media,answer\na.wav,A dog.\n"


def test_paths_lead_from_the_sample_to_its_media(tmp_path, photo):
    clip = files.wav(tmp_path / "dog.wav", files.tone("dog barking", 1))
    answers = read_answers([sound_row("a", {}, clip), image_row("b", {}, photo)])
    write_sample(answers, tmp_path / "elsewhere" / "sample.csv")
    heard, seen = read_rows(tmp_path / "elsewhere" / "sample.csv", "id")
    assert (heard.path("media").resolve(), seen.path("image").resolve()) == (clip, photo)


def test_the_page_gets_the_corrected_report_from_labels_alone(answers):
    labels = {answer.id: answer.is_flagged for answer in draw(answers, 10)}
    assert "Answers hallucinated, corrected" in comparison_page(answers, labels=labels)
    assert "Answers hallucinated, corrected" not in comparison_page(answers)

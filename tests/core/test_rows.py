"""Row files as people save them."""

import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from core import InputError
from core.rows import read_rows, to_csv

CELLS = (
    st.text(st.characters(exclude_categories=("Cc", "Cs"), include_characters="\n"), min_size=1)
    .map(str.strip)
    .filter(bool)
)


def read(tmp_path, content, name="rows.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_rows(tmp_path / name, "media", "answer")


@pytest.mark.parametrize(
    "text",
    [
        'media,answer\na.wav,"Café, loud"\n',
        "\ufeffMedia;ANSWER\r\na.wav;Café, loud\r\n;\r\n\r\n",
        "My clips, 2026\n\n media \t answer\na.wav\tCafé, loud",
        'sep=,\n"answer","media",\n"Café, loud", a.wav,\r',
        '\n{"Media": "a.wav", "answer": "Café, loud"}\n\n',
        '[{"media": "a.wav", "answer": "Café, loud"}]',
        '\ufeff[\r\n  {\r\n    "media": "a.wav",\r\n    "answer": "Café, loud"\r\n  }\r\n]\r\n',
        '{\n  "media": "a.wav",\n  "answer": "Café, loud"\n}\n',
        '```csv\nmedia,answer\na.wav,"Café, loud"\n```\n',
        '```json\n[{"media": "a.wav", "answer": "Café, loud"}]\n```',
        '[draft] clips\nmedia,answer\na.wav,"Café, loud"\n',
    ],
)
def test_a_file_as_saved_reads_as_a_clean_one(tmp_path, text):
    assert [(row.number, row.cells) for row in read(tmp_path, text)] == [
        (1, {"media": "a.wav", "answer": "Café, loud"})
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("media,text\na.wav,b", "needs a header row"),
        ("media,answer,Answer\na,b,c", "more than one column called answer"),
        ('media,answer\na,"b\nc,d', "quote that is never closed"),
        ("media,answer\n", "has no rows"),
        ("media,answer\na,café".encode("cp1252"), "not UTF-8"),
        ("media,answer,label_format\na,b,1\nc,d,2", "Row 2 of rows.csv is in format 2"),
        ("media,answer,label_format\na,b,n/a", "format should be 1, and is 'n/a'"),
        ('[{"media": "a", "answer": "b"},\n{"media": "c"', r"not a whole JSON array .*line 2"),
        ('{"media": "a", "text": "b"}', "has no answer column"),
        ("{media: a}", "neither one JSON object on each line nor a JSON array"),
    ],
)
def test_an_ambiguous_file_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_a_lossy_reading_keeps_the_ascii_cells_of_any_encoding(tmp_path, encoding):
    (tmp_path / "rows.csv").write_bytes("id,answer\r\n7,Café\r\n".encode(encoding))
    assert [row.get("id") for row in read_rows(tmp_path / "rows.csv", "id", lossy=True)] == ["7"]


def workbook(file, **sheets):
    book = Workbook()
    book.remove(book.active)
    for title, lines in sheets.items():
        sheet = book.create_sheet(title)
        for line in lines:
            sheet.append(line)
    book.save(file)
    return file


def test_a_workbook_reads_as_a_clean_table(tmp_path):
    lines = [["My clips"], [], ["Media", "Answer", "take"], ["a.wav", "Rain._x000D_\nWind.", 2.0], [], ["b.wav", None]]
    rows = read_rows(workbook(tmp_path / "rows.XLSX", notes=[["Run on Monday"]], clips=lines), "media")
    assert [(row.number, row.cells) for row in rows] == [
        (1, {"media": "a.wav", "answer": "Rain.\r\nWind.", "take": "2"}),
        (2, {"media": "b.wav", "answer": "", "take": ""}),
    ]


def test_a_workbook_that_is_ambiguous_damaged_or_huge_is_refused(tmp_path, monkeypatch):
    lines = [["media", "answer"], ["a.wav", "Rain"]]
    file = workbook(tmp_path / "rows.xlsx", monday=lines, tuesday=lines)
    with pytest.raises(InputError, match="more than one sheet: monday, tuesday"):
        read_rows(file, "media")
    with pytest.raises(InputError, match=r"cut\.xlsx cannot be read as an Excel workbook"):
        read(tmp_path, file.read_bytes()[:900], "cut.xlsx")
    monkeypatch.setattr("core.rows.reading.MAX_SHEET_MB", 0)
    with pytest.raises(InputError, match="unpacks to more than"):
        read_rows(file, "media")


def test_a_bad_row_fails_alone_and_loses_no_text(tmp_path):
    bad, good = read(tmp_path, "media,answer\na.wav,I hear a dog, and a cat\nb.wav,Rain")
    assert good.text("answer") == "Rain"
    with pytest.raises(InputError, match=r"Row 1 .* more cells than the header"):
        bad.get("answer")


@pytest.mark.parametrize(
    ("item", "cause"), [("7", "not a JSON object"), ('{"answer": "a", "Answer": "b"}', "more than one field")]
)
def test_a_bad_item_of_an_array_fails_alone(tmp_path, item, cause):
    bad, good = read(tmp_path, f'[{item}, {{"media": "b.wav", "answer": "Rain"}}]', "rows.json")
    assert (good.number, good.text("answer")) == (2, "Rain")
    with pytest.raises(InputError, match=f"Row 1 .* {cause}"):
        bad.get("answer")


def test_a_long_cell_is_read_and_the_csv_module_is_left_as_it_was(tmp_path):
    limit = csv.field_size_limit()
    (row,) = read(tmp_path, "media,answer\na.wav," + "x" * (limit + 1))
    assert len(row.get("answer")) == limit + 1
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize("written", ["clips/café.wav", "clips\\café.wav", "clips/cafe\u0301.wav"])
def test_a_path_is_found_as_any_system_writes_it(tmp_path, written):
    (tmp_path / "clips").mkdir()
    (tmp_path / "clips" / "café.wav").write_text("sound")
    (row,) = read(tmp_path, f"media,answer\n{written},Rain")
    assert row.path("media").read_text() == "sound"


@pytest.mark.parametrize("version", ["1", "1.0", "1E+00", ""])
def test_the_format_is_read_as_a_spreadsheet_writes_it(tmp_path, version):
    (row,) = read(tmp_path, f"media,answer,label_format\na.wav,Rain,{version}")
    assert row.text("answer") == "Rain"


def test_a_keyword_is_read_however_it_was_typed(tmp_path):
    (row,) = read(tmp_path, "media,answer,split\na.wav,Yes.,Ｔest.")
    assert (row.flag("answer"), row.keyword("split")) == (True, "test")


@pytest.mark.parametrize("formula", ["=1+1", "+1+1", "-2+3", "-1e", "@SUM(A1)"])
def test_a_formula_is_exported_as_text(formula):
    assert to_csv([formula], [[formula]]).splitlines() == [f"\ufeff'{formula}", f"'{formula}"]


@pytest.mark.parametrize("number", [-0.164, -3, "-0.164", "+3", "-1e-5", "-.5"])
def test_a_signed_number_is_exported_as_a_number(number):
    assert to_csv(["change"], [[number]]).splitlines()[1] == str(number)


@pytest.mark.parametrize(
    ("name", "content"),
    [("rows.csv", "media\n" + "a\n" * 99 + '"never closed'), ("rows.jsonl", '{"media": "a"}\n' * 99)],
)
def test_a_file_of_too_many_rows_is_refused_before_the_rest_is_read(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    seen = []
    with pytest.raises(InputError, match="more than 5 rows"):
        read_rows(tmp_path / name, "media", most=5, each=seen.append)
    assert len(seen) == 6


@pytest.mark.parametrize("size", [6, 60])
def test_a_workbook_is_held_to_the_same_limit(tmp_path, size):
    file = workbook(tmp_path / "rows.xlsx", clips=[["media"], *[["a.wav"]] * size])
    assert len(read_rows(file, "media", most=size)) == size
    with pytest.raises(InputError, match="more than 5 rows"):
        read_rows(file, "media", most=5)


@pytest.mark.parametrize("last", [["Rain"], [7], ["Rain", ""]])
def test_a_workbook_far_past_the_limit_is_refused_without_being_loaded(tmp_path, monkeypatch, last):
    file = workbook(tmp_path / "rows.xlsx", clips=[["media", "answer"], *[["a.wav", *last]] * 60])
    monkeypatch.setattr("openpyxl.load_workbook", None)
    with pytest.raises(InputError, match="more than 5 rows"):
        read_rows(file, "media", most=5)


def test_a_damaged_parquet_file_is_refused_by_name(tmp_path):
    with pytest.raises(InputError, match=r"rows\.parquet cannot be read as Parquet"):
        read(tmp_path, "media,answer\na,b", "rows.parquet")


def test_a_control_character_is_exported_as_visible_text():
    assert to_csv(["answer"], [["a\x1b[2Jb\x9b\0"]]).splitlines()[1] == r"a\x1b[2Jb\x9b\x00"


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=4))
def test_exported_rows_read_back_unchanged(tmp_path_factory, rows):
    found = read(tmp_path_factory.getbasetemp(), to_csv(["media", "answer"], rows))
    assert [(row.get("media"), row.get("answer")) for row in found] == rows

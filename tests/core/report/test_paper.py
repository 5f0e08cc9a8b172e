"""The files for a paper, and the page of the docs that leads to them."""

import csv
import json
import re
import shlex
from xml.etree import ElementTree

import pytest

from core import InputError
from tests.support import files
from tests.support.needs import ROOT
from tests.support.saved import Written, flagged_rows, image_row, sound_row
from tests.support.scripted_sound import ToneEvents, ToneListener


def rows_in(file):
    with file.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def test_the_tables_have_the_reports_figures_and_names_stay_text(tmp_path):
    name = r"[my]_model & 50% \input{x}"
    rows = flagged_rows(name, [1, 0, 0, 0] * 5) + flagged_rows("b", [0] * 20) + flagged_rows("few", [1, 0])
    report = Written(tmp_path, rows, paper_dir=tmp_path / "paper")
    rate = report.groups[name]["answers"]["hallucinated"]
    few, first, _ = rows_in(tmp_path / "paper" / "table.csv")
    assert (first["model"], first["answers"], float(first["answers_flagged_high"])) == (name, "20", rate["high"])
    assert (few["answers_flagged"], few["answers_flagged_high"]) == ("0.5", "")
    (gap,) = rows_in(tmp_path / "paper" / "differences.csv")
    assert (gap["second"], gap["shared_files"], gap["flagged"]) == ("b", "20", "0.25")

    latex = (tmp_path / "paper" / "table.tex").read_text()
    escaped = r"{[my]\_model \& 50\% {\textbackslash}input\{x\}}"
    values, intervals = latex.partition(escaped)[2].splitlines()[:2]
    assert (values.split(" & ")[2], intervals.split(" & ")[2]) == ("$25.0$", r"{\scriptsize $[11.2, 46.9]$}")
    assert "{few} & 2 & 1 of 2" in latex
    assert (tmp_path / "paper" / "chart.svg").read_bytes() == report.download("report-chart.svg")


def test_the_method_names_models_revisions_and_sample_sizes(tmp_path):
    models = {"model": {"spec": "hf:lab/seer", "revision": "a" * 40}, "detector": {"spec": "hf:lab/boxes"}}
    rows = [image_row("hf:lab/seer", {"cat": "supported"}, f"{n % 4}.png", models=models) for n in range(12)]
    Written(tmp_path, rows, paper_dir=tmp_path)
    method = (tmp_path / "method.txt").read_text()
    assert "seer (revision aaaaaaa), 12 answers about 4 files" in method
    assert "with lab/seer (revision aaaaaaa) and lab/boxes." in method
    assert "not corrected for its errors" in method


def test_the_figure_has_each_chosen_answer_marked_with_its_boxes_or_timeline(tmp_path, photo):
    box = {"label": "<cup>", "score": 0.9, "edges": [0.25, 0, 0.75, 0.5]}
    seen = image_row("a", {"cup": {"verdict": "supported", "boxes": [box]}, "cat\x07": "refuted"}, photo)
    heard = sound_row("b", {f"dog {number}": "supported" for number in range(9)})
    heard["sentences"][0]["claims"][0]["timeline"] = [0, 1]
    Written(tmp_path, [heard, sound_row("c", {}), seen], paper_dir=tmp_path, figure=[3, 1])
    figure = ElementTree.parse(tmp_path / "figure.svg")
    lines = ["".join(line.itertext()) for line in figure.iterfind(".//{*}text[@class='answer']")]
    assert lines[0] == "There is a cup. There is a cat . "
    assert " ".join(lines[1:]).split() == heard["answer"].split()
    assert len(lines) > 2
    assert figure.find(".//{*}tspan[@class='hallucinated']").text == "cat "
    width = float(figure.find(".//{*}image").get("width"))
    assert float(figure.find(".//{*}rect[@class='box']").get("width")) == width / 2
    assert len(figure.findall(".//{*}path[@class='levels']")) == 2


def test_a_figure_of_a_row_that_is_not_there_is_refused_before_anything_is_written(tmp_path):
    with pytest.raises(InputError, match="row 7"):
        Written(tmp_path, flagged_rows("a", [0, 1]), paper_dir=tmp_path / "out", figure=[7])
    assert not (tmp_path / "out").exists()


def test_every_command_of_the_docs_runs_and_ends_in_a_corrected_table(cli, models, tmp_path):
    models |= {"yamnet": ToneEvents(), "whisper": ToneListener("whisper"), "ms-clap": ToneListener()}
    (tmp_path / "clips").mkdir()
    answers, captions = [], []
    for number in range(12):
        media = f"clips/{number}.wav"
        files.wav(tmp_path / media, files.tone("dog barking", 1 + number / 10))
        answers.append({"media": media, "model": "careful", "answer": "A dog is barking."})
        answers.append({"media": media, "model": "wild", "answer": "A violin is playing."})
        captions.append({"media": media, "captions": ["A dog barking"]})
    for name, rows in {"answers.jsonl": answers, "captions.jsonl": captions}.items():
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))

    page = (ROOT / "docs" / "compare.md").read_text()
    commands = [line for block in re.findall(r"```bash\n(.*?)```", page, re.DOTALL) for line in block.splitlines()]
    assert [command.split()[1] for command in commands] == ["batch", "report", "audit", "report"]
    for command in commands:
        outcome = cli(*shlex.split(command)[1:])
        assert outcome.status == 0, outcome.err
        if command.split()[1] == "audit":
            rows = [row | {"hallucinated": row["model"] == "wild"} for row in rows_in(tmp_path / "sample.csv")]
            (tmp_path / "sample.csv").write_text(json.dumps(rows))

    table = {row["model"]: float(row["corrected"]) for row in rows_in(tmp_path / "paper" / "table.csv")}
    assert table == {"wild": 1, "careful": 0, "people": 0}
    assert "prediction-powered" in (tmp_path / "paper" / "method.txt").read_text()
    assert (tmp_path / "paper" / "figure.svg").is_file()

    for cuts, flagged in {("0", "0"): 0, ("1", "1"): 12}.items():
        groups = cli("report", "results.jsonl", "--cuts", *cuts, "--json").record["groups"]
        assert next(one for one in groups if one["name"] == "wild")["answers"]["hallucinated"]["count"] == flagged
